#pragma once

#include "kernels/query/job.h"

namespace marquetry::query {

std::vector<Groups> group(const GroupJob& job);

}  // namespace marquetry::query
