// The greedy search for repeats that Snappy and LZ4 share.
#pragma once

#include "kernels/bits.h"

namespace marquetry::encode {

constexpr size_t kMinMatch = 4;

// How many of their first `limit` bytes agree.
MARQUETRY_INLINE size_t shared_length(const uint8_t* a, const uint8_t* b, size_t limit) {
  size_t length = 0;
  for (; length + 8 <= limit; length += 8) {
    const uint64_t difference = load<uint64_t>(a + length) ^ load<uint64_t>(b + length);
    if (difference != 0) return length + std::countr_zero(difference) / 8;
  }
  while (length < limit && a[length] == b[length]) ++length;
  return length;
}

// Where each hash of five bytes was last seen. A match of only four saves a byte at best, and in digits or hex there
// are so many by chance that they would take most of the time. Positions wrap at 16 bits, so no match is too far for
// either codec.
class LastSeen {
 public:
  explicit LastSeen(size_t input_size) : shift_(64 - std::clamp<int>(std::bit_width(input_size), 8, kMaxBits)) {
    std::fill_n(positions_.begin(), size_t{1} << (64 - shift_), uint16_t{0});
  }

  // Records `at`, and returns how far back `word` may also be: at most `at`, and perhaps 0.
  size_t exchange(uint64_t word, size_t at) {
    uint16_t& position = positions_[word * (uint64_t{0xcf1bbcdcbb} << 24) >> shift_];
    return static_cast<uint16_t>(at - std::exchange(position, static_cast<uint16_t>(at)));
  }

 private:
  static constexpr int kMaxBits = 14;

  const int shift_;
  std::array<uint16_t, size_t{1} << kMaxBits> positions_;
};

// Calls `emit(literal, distance, length)` for each match, and returns the literal that is left at the end.
// `input` is in a Buffer, whose padding takes the words that are read across its ends.
template <class Emit>
MARQUETRY_INLINE Bytes find_matches(Bytes input, Emit emit) {
  // LZ4 wants its last match to start 12 bytes before the end, and its last 5 bytes to be literal.
  constexpr size_t kLastStart = 12, kLastLiterals = 5;
  // The longer nothing has matched, the longer the step; but not so long as to miss a change in the data.
  constexpr size_t kMaxStep = 61;
  const uint8_t* const bytes = input.data();
  LastSeen last_seen(input.size());
  size_t literal_start = 0;
  for (size_t at = 1; at + kLastStart <= input.size();) {
    const auto word = load<uint64_t>(bytes + at);
    const size_t distance = last_seen.exchange(word, at);
    const uint64_t difference = load<uint64_t>(bytes + at - distance) ^ word;
    if (static_cast<uint32_t>(difference) != 0 || distance == 0) {
      at += std::min(1 + (at - literal_start) / 32, kMaxStep);
      continue;
    }
    // Up to seven bytes, which end before the last literals, are known from the word.
    size_t end = at + std::countr_zero(difference | uint64_t{1} << 63) / 8;
    if (difference == 0) end += shared_length(bytes + end - distance, bytes + end, input.size() - kLastLiterals - end);
    const uint64_t before = load<uint64_t>(bytes + at - 8) ^ load<uint64_t>(bytes + at - distance - 8);
    at -= std::min<size_t>(std::countl_zero(before | 1) / 8, at - std::max(literal_start, distance));
    emit(Bytes(bytes + literal_start, at - literal_start), distance, end - at);
    last_seen.exchange(load<uint64_t>(bytes + end - 1), end - 1);
    at = literal_start = end;
  }
  return input.subspan(literal_start);
}

}  // namespace marquetry::encode
