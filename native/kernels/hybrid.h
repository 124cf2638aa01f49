// The RLE and bit-packing hybrid.
#pragma once

#include "kernels/bits.h"

namespace marquetry {

class HybridDecoder {
 public:
  // `bit_width` is at most 32. At width 0 every value is 0, and the bytes are not read.
  HybridDecoder(Bytes bytes, unsigned bit_width, Fault fault)
      : reader_(bytes, fault), bit_width_(bit_width), remaining_(bit_width == 0 ? SIZE_MAX : 0) {}

  // Passes the next `count` values on, run by run: `on_repeat(value, count)` or `on_packed(bytes, first, count)`.
  template <class OnRepeat, class OnPacked>
  void visit(size_t count, OnRepeat on_repeat, OnPacked on_packed) {
    while (count > 0) {
      while (remaining_ == 0) start_run();
      const size_t step = std::min(count, remaining_);
      if (is_packed_) {
        on_packed(packed_, position_, step);
      } else {
        on_repeat(value_, step);
      }
      position_ += step;
      remaining_ -= step;
      count -= step;
    }
  }

  // Returns the largest value, which the caller checks: one too large for T is stored as anything.
  template <class T>
  uint32_t read(size_t count, T* out) {
    uint32_t largest = 0;
    visit(
        count,
        [&](uint32_t value, size_t step) {
          largest = std::max(largest, value);
          out = std::fill_n(out, step, static_cast<T>(value));
        },
        [&](Bytes packed, size_t first, size_t step) {
          largest = std::max(largest, unpack(packed, bit_width_, first, step, out));
          out += step;
        });
    return largest;
  }

  // Reads up to a block of values of width 1.
  void read_mask(size_t count, BlockMask& out);

  void skip(size_t count) {
    visit(
        count, [](uint32_t, size_t) {}, [](Bytes, size_t, size_t) {});
  }

  // How many of the next values are `value` by virtue of one RLE run. There must be a next value.
  size_t peek_repeats(uint32_t value) {
    while (remaining_ == 0) start_run();
    return !is_packed_ && value_ == value ? remaining_ : 0;
  }

 private:
  void start_run();

  ByteReader reader_;
  unsigned bit_width_;
  size_t remaining_;
  bool is_packed_ = false;
  uint32_t value_ = 0;
  // From the start of a bit-packed run to the end of all runs.
  Bytes packed_;
  size_t position_ = 0;
};

}  // namespace marquetry
