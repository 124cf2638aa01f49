// The little of Parquet's and Snappy's writing that the tests need.
#pragma once

#include <algorithm>
#include <bit>

#include "test/harness.h"

namespace marquetry::test {

inline void put_little_endian(ByteVector& out, uint64_t value, size_t size) {
  for (size_t i = 0; i < size; ++i) out.push_back(static_cast<uint8_t>(value >> 8 * i));
}

inline void put_varint(ByteVector& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) out.push_back(static_cast<uint8_t>(value | 0x80));
  out.push_back(static_cast<uint8_t>(value));
}

inline void put_bytes(ByteVector& out, Bytes bytes) {
  for (const uint8_t byte : bytes) out.push_back(byte);
}

template <class T>
ByteVector pack_bits(std::span<const T> values, unsigned bit_width) {
  ByteVector out((values.size() * bit_width + 7) / 8);
  for (size_t bit = 0; bit < values.size() * bit_width; ++bit) {
    out[bit / 8] |= static_cast<uint8_t>((values[bit / bit_width] >> bit % bit_width & 1) << bit % 8);
  }
  return out;
}

inline ByteVector encode_hybrid(std::span<const uint32_t> values, unsigned bit_width) {
  ByteVector out;
  while (!values.empty()) {
    size_t count = 1;
    while (count < values.size() && values[count] == values[0]) ++count;
    if (count >= 8) {
      put_varint(out, count << 1);
      put_little_endian(out, values[0], (bit_width + 7) / 8);
    } else {
      count = std::min(values.size(), 8 * (1 + random_below(70)));
      put_varint(out, (count + 7) / 8 << 1 | 1);
      put_bytes(out, pack_bits(values.first(count), bit_width));
    }
    values = values.subspan(count);
  }
  return out;
}

// Blocks of one miniblock, with a minimum delta of 0.
inline ByteVector encode_delta(std::span<const uint64_t> values) {
  constexpr size_t kBlock = 128;
  ByteVector out;
  for (const uint64_t field : {uint64_t{kBlock}, uint64_t{1}, uint64_t{values.size()}}) put_varint(out, field);
  put_varint(out, values.empty() ? 0 : values[0] << 1 ^ (0 - (values[0] >> 63)));
  for (size_t start = 1; start < values.size(); start += kBlock) {
    uint64_t deltas[kBlock] = {}, any = 0;
    for (size_t i = start; i < std::min(values.size(), start + kBlock); ++i) {
      any |= deltas[i - start] = values[i] - values[i - 1];
    }
    const auto bit_width = static_cast<uint8_t>(std::bit_width(any));
    put_little_endian(out, bit_width << 8, 2);
    put_bytes(out, pack_bits<uint64_t>(deltas, bit_width));
  }
  return out;
}

inline void put_snappy_literal(ByteVector& out, Bytes literal) {
  if (literal.empty()) return;
  const size_t code = literal.size() - 1;
  put_little_endian(out, code < 60 ? code << 2 : code << 8 | 63 << 2, code < 60 ? 1 : 5);
  put_bytes(out, literal);
}

}  // namespace marquetry::test
