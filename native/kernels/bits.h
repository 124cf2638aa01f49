// Bounds-checked reading of bytes and packed bits, and the bitmaps of one block.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/job.h"
#include "simd/simd.h"

namespace marquetry {

// Levels and values are decoded this many at a time, which bounds all scratch space and keeps it in the cache.
constexpr size_t kBlockSize = 4096;

// A bit for each item of a block, and a spare word. In the last word in use, the bits past the items are zero.
using BlockMask = std::array<uint64_t, kBlockSize / 64 + 1>;

constexpr size_t words_for(size_t bit_count) { return (bit_count + 63) / 64; }
constexpr size_t bytes_for(size_t bit_count) { return (bit_count + 7) / 8; }

// Throws its fault when the bytes end early.
class ByteReader {
 public:
  ByteReader(Bytes bytes, Fault fault) : rest_(bytes), fault_(fault) {}

  Bytes rest() const { return rest_; }
  Fault fault() const { return fault_; }

  Bytes take(size_t size) {
    require(size <= rest_.size(), fault_);
    return take_up_to(size);
  }

  Bytes take_up_to(size_t size) {
    const Bytes taken = rest_.first(std::min(size, rest_.size()));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  Bytes take_length_prefixed() { return take(load<uint32_t>(take(4).data())); }

  uint64_t varint() {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(shift < 64, fault_);
      const uint8_t byte = take(1)[0];
      value |= uint64_t{byte & 0x7fu} << shift;
      if (byte < 0x80) return value;
    }
  }

  uint32_t varint32() {
    const uint64_t value = varint();
    require(value <= UINT32_MAX, fault_);
    return static_cast<uint32_t>(value);
  }

 private:
  Bytes rest_;
  Fault fault_;
};

// Up to 64 bits from `position`. Bits past the end of `bytes` are zero.
inline uint64_t read_bits(Bytes bytes, size_t position, size_t count) {
  const size_t start = position / 8, shift = position % 8;
  uint8_t padded[9] = {};
  const uint8_t* from = padded;
  if (start + sizeof padded <= bytes.size()) {
    from = bytes.data() + start;
  } else if (start < bytes.size()) {
    std::memcpy(padded, bytes.data() + start, bytes.size() - start);
  }
  const uint64_t word = load<uint64_t>(from) >> shift | uint64_t{from[8]} << 1 << (63 - shift);
  return count == 64 ? word : word & low_bits(count);
}

// Unpacks `count` values of 0 to 32 bits from value `first` on, and returns the largest. The caller has checked
// that `packed` holds them; it may be longer, which is faster.
template <class T>
uint32_t unpack(Bytes packed, unsigned bit_width, size_t first, size_t count, T* out);

// Sets the bits from `begin` up to `end`.
void set_bits(uint64_t* words, size_t begin, size_t end);

// The first position from `begin` whose bit is `value`, or `end`.
inline size_t find_bit(const BlockMask& mask, bool value, size_t begin, size_t end) {
  for (size_t at = begin; at < end; at += 64 - at % 64) {
    const uint64_t word = (value ? mask[at / 64] : ~mask[at / 64]) >> at % 64;
    if (word != 0) return std::min(end, at + std::countr_zero(word));
  }
  return end;
}

template <class Visit>
void for_each_set_bit(const BlockMask& mask, size_t count, Visit visit) {
  for (size_t i = 0; i < words_for(count); ++i) {
    for (uint64_t rest = mask[i]; rest != 0; rest &= rest - 1) visit(64 * i + std::countr_zero(rest));
  }
}

inline size_t count_bits(const BlockMask& mask, size_t count) {
  return simd::active().count_bits(mask.data(), words_for(count));
}

// Moves the bits under `mask` together, and returns how many they are.
inline size_t extract_bits(const BlockMask& bits, const BlockMask& mask, size_t count, BlockMask& out) {
  return simd::active().extract_bits(bits.data(), mask.data(), words_for(count), out.data());
}

// Sets a bit for each byte that is at least `threshold`. Reads on to the next multiple of 64 bytes.
inline void mark_at_least(const uint8_t* bytes, size_t count, uint8_t threshold, uint64_t* out) {
  simd::active().mark_at_least(bytes, words_for(count), threshold, out);
  if (count % 64 != 0) out[count / 64] &= low_bits(count % 64);
}

inline void fill_mask(BlockMask& mask, size_t count) {
  std::fill_n(mask.begin(), count / 64, ~uint64_t{0});
  mask[count / 64] = low_bits(count % 64);
}

}  // namespace marquetry
