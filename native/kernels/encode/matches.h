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
  // A small input uses only the first slots, so that few need clearing.
  explicit LastSeen(size_t input_size) : mask_((1u << std::clamp<int>(std::bit_width(input_size), 8, kBits)) - 1) {
    std::fill_n(positions_.begin(), mask_ + 1, uint16_t{0});
  }

  // Records `at`, and returns how far back `word` may also be: at most `at`, and perhaps 0.
  MARQUETRY_INLINE size_t exchange(uint32_t word, size_t at) {
    uint16_t& position = positions_[word * 0x1e35a7bdu >> (32 - kBits) & mask_];
    return static_cast<uint16_t>(at - std::exchange(position, static_cast<uint16_t>(at)));
  }

 private:
  static constexpr int kBits = 14;

  const uint32_t mask_;
  std::array<uint16_t, size_t{1} << kBits> positions_;
};

// Calls `emit(literal, distance, length)` for each match. The input is in a Buffer, whose padding takes the words that
// are read across its ends.
template <class Emit>
class MatchFinder {
 public:
  MatchFinder(Bytes input, LastSeen& last_seen, Emit emit)
      : bytes_(input.data()), size_(input.size()), last_seen_(last_seen), emit_(emit) {}

  // In text, no processor can predict where a match starts, and each wrong guess waits for two loads. So a batch of
  // positions is probed without a branch, and its matches are taken afterwards. Returns where it has stopped.
  MARQUETRY_INLINE size_t search_in_batches(size_t at) {
    for (size_t gap = 0; at + kBatchBytes + kLastStart <= size_;) {
      const size_t start_before = literal_start_;
      search_batch(at);
      gap = literal_start_ == start_before ? std::min(gap + kBatchBytes, kMaxGap) : 0;
      at = std::max(at + kBatchBytes + gap, literal_start_);
    }
    return at;
  }

  // Returns the literal that is left at the end.
  MARQUETRY_INLINE Bytes search_to_end(size_t at) {
    while (at + kLastStart <= size_) {
      const auto word = load<uint32_t>(bytes_ + at);
      const size_t distance = last_seen_.exchange(word, at);
      if (load<uint32_t>(bytes_ + at - distance) != word || distance == 0) {
        at += std::min(1 + (at - literal_start_) / 32, kMaxStep);
        continue;
      }
      at = take_match(at, distance);
      last_seen_.exchange(load<uint32_t>(bytes_ + at - 1), at - 1);
    }
    return {bytes_ + literal_start_, size_ - literal_start_};
  }

 private:
  // LZ4 wants its last match to start 12 bytes before the end, and its last 5 bytes to be literal.
  static constexpr size_t kLastStart = 12, kLastLiterals = 5;
  // The longer nothing has matched, the more is passed over; but not so much as to miss a change in the data.
  static constexpr size_t kMaxStep = 61, kMaxGap = 4096;
  // Every position is recorded, and every second one probed. A match at another is found by growing backwards.
  static constexpr size_t kProbeCount = 256, kBatchBytes = 2 * kProbeCount;

  MARQUETRY_INLINE void search_batch(size_t start) {
    uint16_t distances[kProbeCount];
    uint8_t hits[kProbeCount / 8 + 8] = {};
    for (size_t first = 0; first < kProbeCount; first += 8) {
      unsigned bits = 0;
      for (size_t k = 0; k < 8; ++k) {
        const size_t at = start + 2 * (first + k);
        const auto word = load<uint32_t>(bytes_ + at);
        const size_t distance = last_seen_.exchange(word, at);
        last_seen_.exchange(load<uint32_t>(bytes_ + at + 1), at + 1);
        distances[first + k] = static_cast<uint16_t>(distance);
        bits |= unsigned{load<uint32_t>(bytes_ + at - distance) == word} << k;
      }
      hits[first / 8] = static_cast<uint8_t>(bits);
    }
    for (size_t probe = 0; probe < kProbeCount;) {
      // At least 56 of these bits are hits or misses.
      const uint64_t bits = load<uint64_t>(hits + probe / 8) >> probe % 8;
      if (bits == 0) {
        probe += 56;
        continue;
      }
      probe += std::countr_zero(bits);
      const size_t distance = distances[probe];
      probe = distance == 0 ? probe + 1 : (take_match(start + 2 * probe, distance) - start + 1) / 2;
    }
  }

  // Grows a match of kMinMatch bytes both ways, emits it, and returns its end.
  MARQUETRY_INLINE size_t take_match(size_t at, size_t distance) {
    size_t end = at + kMinMatch;
    end += shared_length(bytes_ + end - distance, bytes_ + end, size_ - kLastLiterals - end);
    const uint64_t before = load<uint64_t>(bytes_ + at - 8) ^ load<uint64_t>(bytes_ + at - distance - 8);
    at -= std::min<size_t>(std::countl_zero(before | 1) / 8, at - std::max(literal_start_, distance));
    emit_(Bytes(bytes_ + literal_start_, at - literal_start_), distance, end - at);
    return literal_start_ = end;
  }

  const uint8_t* const bytes_;
  const size_t size_;
  LastSeen& last_seen_;
  Emit emit_;
  size_t literal_start_ = 0;
};

// Returns the literal that is left at the end. Numbers match at regular steps, where batches gain nothing.
template <class Emit>
MARQUETRY_INLINE Bytes find_matches(Bytes input, bool is_text, Emit emit) {
  LastSeen last_seen(input.size());
  MatchFinder<Emit> finder(input, last_seen, emit);
  return finder.search_to_end(is_text ? finder.search_in_batches(1) : 1);
}

}  // namespace marquetry::encode
