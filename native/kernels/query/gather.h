#pragma once

#include "kernels/query/job.h"

namespace marquetry::query {

// Each of `rows` is kNoRow or below the row count of `pieces`.
OwnedVector gather(const Pieces& pieces, std::span<const uint32_t> rows);

}  // namespace marquetry::query
