// Repetition and definition levels, read as one bitmap for each threshold.
#pragma once

#include "kernels/hybrid.h"

namespace marquetry {

struct LevelBytes {
  Bytes bytes;
  // The old BIT_PACKED encoding, not the hybrid.
  bool is_bit_packed = false;
};

class LevelDecoder {
 public:
  LevelDecoder(LevelBytes levels, unsigned max_level);

  // Takes the levels of a V1 page off the front of its content.
  static LevelBytes take_v1(ByteReader& content, unsigned max_level, size_t level_count, bool is_bit_packed);

  // How many of the next levels are known at no cost to be the maximum. There must be a next level.
  size_t peek_maximal() { return source_.is_bit_packed ? 0 : runs_.peek_repeats(max_level_); }
  // Passes over levels that `peek_maximal` has counted.
  void skip_maximal(size_t count) { runs_.skip(count); }

  // Reads up to a block. `at_least[n]` gets a bit for each level of at least `n`, for `n` from 1 to the maximum.
  void read(size_t count, std::span<BlockMask> at_least);

 private:
  uint32_t read_bit_packed(size_t count, uint8_t* levels);

  LevelBytes source_;
  unsigned max_level_;
  HybridDecoder runs_;
  size_t bit_position_ = 0;
};

}  // namespace marquetry
