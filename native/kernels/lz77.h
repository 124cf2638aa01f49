// The copying of earlier output that Snappy, LZ4 and DEFLATE share.
#pragma once

#include <algorithm>

#include "simd/simd.h"

namespace marquetry {

// The two ranges may overlap: all 16 bytes are read before any is written.
MARQUETRY_INLINE void copy16(uint8_t* to, const uint8_t* from) {
  uint8_t bytes[16];
  std::memcpy(bytes, from, 16);
  std::memcpy(to, bytes, 16);
}

// Repeats the output from `offset` bytes back, at least 1, for `length` bytes. May write 15 bytes more.
MARQUETRY_INLINE void copy_match(uint8_t* out, size_t offset, size_t length) {
  const uint8_t* from = out - offset;
  const uint8_t* const end = out + length;
  // Each pass doubles a short pattern.
  for (; out - from < 16 && out < end; out += out - from) copy16(out, from);
  for (; out < end; out += 16, from += 16) copy16(out, from);
}

}  // namespace marquetry
