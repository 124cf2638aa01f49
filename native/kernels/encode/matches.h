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

// Where each hash of four bytes was last seen. Positions wrap at 16 bits, so no match is too far for either codec.
class LastSeen {
 public:
  explicit LastSeen(size_t input_size) : shift_(32 - std::clamp<int>(std::bit_width(input_size), 8, kMaxBits)) {
    std::fill_n(positions_.begin(), size_t{1} << (32 - shift_), uint16_t{0});
  }

  // Records `at`, and returns how far back `word` may also be: at most `at`, and perhaps 0.
  size_t exchange(uint32_t word, size_t at) {
    uint16_t& position = positions_[word * 0x1e35a7bdu >> shift_];
    return static_cast<uint16_t>(at - std::exchange(position, static_cast<uint16_t>(at)));
  }

 private:
  static constexpr int kMaxBits = 14;

  const int shift_;
  std::array<uint16_t, size_t{1} << kMaxBits> positions_;
};

// Calls `emit(literal, distance, length)` for each match, and returns the literal that is left at the end.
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
    const auto word = load<uint32_t>(bytes + at);
    const size_t distance = last_seen.exchange(word, at);
    if (load<uint32_t>(bytes + at - distance) != word || distance == 0) {
      at += std::min(1 + (at - literal_start) / 32, kMaxStep);
      continue;
    }
    size_t end = at + kMinMatch;
    end += shared_length(bytes + end - distance, bytes + end, input.size() - kLastLiterals - end);
    while (at > std::max(literal_start, distance) && bytes[at - 1] == bytes[at - 1 - distance]) --at;
    emit(Bytes(bytes + literal_start, at - literal_start), distance, end - at);
    last_seen.exchange(load<uint32_t>(bytes + end - 1), end - 1);
    at = literal_start = end;
  }
  return input.subspan(literal_start);
}

}  // namespace marquetry::encode
