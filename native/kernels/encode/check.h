#pragma once

#include "kernels/encode/job.h"

namespace marquetry::encode {

// Throws kBadJob if the job contradicts itself. The other kernels check no bound again.
void check_job(const EncodeJob& job);

}  // namespace marquetry::encode
