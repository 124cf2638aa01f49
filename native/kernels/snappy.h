// Snappy's raw format.
#pragma once

#include "kernels/job.h"

namespace marquetry::snappy {

// No stream expands further: a tag of 3 bytes copies at most 64.
constexpr size_t kMaxRatio = 22;

// The content, in place, of a stream that is one literal of `size` bytes.
std::optional<Bytes> as_literal(Bytes stream, size_t size);

// Fills `out` exactly, or throws. May write Buffer::kPadding bytes past it.
void decompress(Bytes stream, std::span<uint8_t> out);

}  // namespace marquetry::snappy
