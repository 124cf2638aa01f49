// The slots of one entry of a column's nesting: a validity bitmap, or list offsets.
#pragma once

#include "kernels/bits.h"

namespace marquetry {

class SlotBuilder {
 public:
  // `expected_count` is a hint for the size of the buffer.
  SlotBuilder(Repetition repetition, size_t expected_count)
      : is_list_(repetition == Repetition::kRepeated), expected_count_(expected_count) {}

  bool is_list() const { return is_list_; }

  void append_valid(size_t count);
  void append_validity(const BlockMask& valid, size_t count);

  // Among `level_count` levels, `lists` marks those that start a list, and `elements` those that start an element.
  void append_lists(const BlockMask& lists, const BlockMask& elements, size_t level_count);

  DecodedLevel finish() &&;

 private:
  // Grows the bitmap to hold `slot_count` bits and a spare word, with zeros.
  uint64_t* bitmap_for(size_t slot_count);

  bool is_list_;
  size_t expected_count_;
  size_t slot_count_ = 0;
  size_t null_count_ = 0;
  size_t element_count_ = 0;
  // The offsets, or the bitmap from the first null on.
  Buffer buffer_;
};

}  // namespace marquetry
