// What the instruction sets share. Loops are inlined so that each caller compiles them with its own instructions.
#pragma once

#include <array>

#include "simd/simd.h"

namespace marquetry::simd {

// With up to 7 bits before it in its first byte, a wider value does not fit a 32-bit lane.
constexpr unsigned kMaxLaneWidth = 25;

// How two 16-byte loads, the second `bit_width / 2` bytes after the first, become the 8 values of a group.
struct UnpackPlan {
  uint8_t shuffle[32];
  int32_t shift[8];
};

inline constexpr auto kUnpackPlans = [] {
  std::array<UnpackPlan, kMaxLaneWidth + 1> plans{};
  for (unsigned width = 1; width <= kMaxLaneWidth; ++width) {
    for (unsigned lane = 0; lane < 8; ++lane) {
      const unsigned bit = lane * width - (lane < 4 ? 0 : width / 2 * 8);
      plans[width].shift[lane] = static_cast<int32_t>(bit % 8);
      for (unsigned i = 0; i < 4; ++i) plans[width].shuffle[4 * lane + i] = static_cast<uint8_t>(bit / 8 + i);
    }
  }
  return plans;
}();

template <class T>
MARQUETRY_INLINE uint32_t unpack_scalar(const uint8_t* packed, unsigned bit_width, size_t group_count, T* out) {
  const uint64_t mask = low_bits(bit_width);
  uint32_t largest = 0;
  for (; group_count > 0; --group_count, packed += bit_width) {
    for (unsigned i = 0, bit = 0; i < 8; ++i, bit += bit_width) {
      const auto value = static_cast<uint32_t>(load<uint64_t>(packed + bit / 8) >> bit % 8 & mask);
      largest = value > largest ? value : largest;
      *out++ = static_cast<T>(value);
    }
  }
  return largest;
}

MARQUETRY_INLINE size_t count_bits_scalar(const uint64_t* words, size_t word_count) {
  size_t count = 0;
  for (size_t i = 0; i < word_count; ++i) count += std::popcount(words[i]);
  return count;
}

MARQUETRY_INLINE void rank_bits_scalar(const uint64_t* marks, const uint64_t* counted, size_t word_count, uint32_t base,
                                       uint32_t* out) {
  for (size_t i = 0; i < word_count; ++i) {
    const uint64_t word = counted[i];
    uint32_t* const end = out + std::popcount(marks[i]);
    // Going on to a multiple of 8 makes the number of rounds far easier to predict.
    for (uint64_t rest = marks[i]; out < end; out += 8) {
      for (int j = 0; j < 8; ++j) {
        const uint64_t below = rest - 1;
        out[j] = base + std::popcount(word & below & ~rest);
        rest &= below;
      }
    }
    out = end;
    base += std::popcount(word);
  }
}

// Writes a bitmap from its start, up to a word at a time. Touches the word after the last bit.
class BitWriter {
 public:
  explicit BitWriter(uint64_t* words) : words_(words) { words[0] = 0; }

  // The bits past the first `count` are zero.
  MARQUETRY_INLINE void write(uint64_t bits, size_t count) {
    const size_t shift = size_ % 64;
    pending_ |= bits << shift;
    words_[size_ / 64] = pending_;
    size_ += count;
    if (shift + count >= 64) words_[size_ / 64] = pending_ = bits >> 1 >> (63 - shift);
  }

  size_t size() const { return size_; }

 private:
  uint64_t* words_;
  uint64_t pending_ = 0;
  size_t size_ = 0;
};

}  // namespace marquetry::simd
