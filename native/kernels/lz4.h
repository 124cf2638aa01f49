// LZ4 blocks. Both functions fill `out` exactly, or throw, and may write Buffer::kPadding bytes past it.
#pragma once

#include "kernels/job.h"

namespace marquetry::lz4 {

// No block expands further: each byte of a length adds at most 255.
constexpr size_t kMaxRatio = 255;

void decompress_raw(Bytes block, std::span<uint8_t> out);

// The old LZ4 codec, which some writers frame as Hadoop does and others leave raw.
void decompress_legacy(Bytes stream, std::span<uint8_t> out);

}  // namespace marquetry::lz4
