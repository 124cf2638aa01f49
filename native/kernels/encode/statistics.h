#pragma once

#include "kernels/encode/column.h"

namespace marquetry::encode {

// The numbers among `ids`, which are below `limit`, once each. Nothing unless they are sure to repeat a lot.
std::optional<std::vector<uint32_t>> few_distinct(std::span<const uint32_t> ids, size_t limit);

Bounds find_bounds(const Column& values, const Ordering& ordering, Buffer& scratch);

Buffer build_bloom_filter(const Column& values, size_t block_count);

}  // namespace marquetry::encode
