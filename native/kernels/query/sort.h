#pragma once

#include "kernels/query/job.h"

namespace marquetry::query {

Array<uint32_t> sort(SortJob job);

}  // namespace marquetry::query
