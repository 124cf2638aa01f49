// DEFLATE, as RFC 1951 defines it.
#pragma once

#include "kernels/bits.h"

namespace marquetry {

// Takes one stream from `in`, and returns how much of `out` it came to. May write Buffer::kPadding bytes past `out`.
// At least 8 bytes must follow the stream, as gzip's trailer does.
size_t inflate(ByteReader& in, std::span<uint8_t> out);

}  // namespace marquetry
