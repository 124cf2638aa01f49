#pragma once

#include "kernels/job.h"

namespace marquetry {

// Throws KernelFault and nothing else, whatever the job holds.
DecodedRun decode_run(const DecodeJob& job);

// Roughly the bytes that the job reads and writes, by its own claims.
size_t estimate_cost(const DecodeJob& job);

}  // namespace marquetry
