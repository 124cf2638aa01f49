// Appends numbers and packed bits to a Buffer.
#pragma once

#include "kernels/bits.h"

namespace marquetry::encode {

inline void put_byte(uint8_t value, Buffer& out) { *out.extend(1) = value; }

inline void put_varint(uint64_t value, Buffer& out) {
  for (; value >= 0x80; value >>= 7) put_byte(static_cast<uint8_t>(value | 0x80), out);
  put_byte(static_cast<uint8_t>(value), out);
}

inline void put_zigzag(int64_t value, Buffer& out) {
  put_varint(static_cast<uint64_t>(value) << 1 ^ static_cast<uint64_t>(value >> 63), out);
}

// Lowest bit first, with zeros up to a multiple of 8 values. Each value fits `bit_width`, which fits T: an unsigned
// type of 8, 32 or 64 bits.
template <class T>
void pack(std::span<const T> values, unsigned bit_width, Buffer& out);

}  // namespace marquetry::encode
