// Gzip, as RFC 1952 defines it.
#pragma once

#include "kernels/job.h"

namespace marquetry::gzip {

// No stream expands further: two bits stand for at most 258 bytes.
constexpr size_t kMaxRatio = 1032;

// Fills `out` exactly from one or more members, or throws. May write Buffer::kPadding bytes past it.
void decompress(Bytes members, std::span<uint8_t> out);

}  // namespace marquetry::gzip
