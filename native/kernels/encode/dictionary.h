#pragma once

#include "kernels/encode/column.h"

namespace marquetry::encode {

// The distinct values of a column, in the order in which they are first written.
class Dictionary {
 public:
  // Throws kTooLarge as soon as the entries, as PLAIN, would pass `byte_limit`.
  Dictionary(const Column& values, size_t byte_limit);

  // The position in the job's values of each entry.
  Positions entries() const { return entries_; }
  // One for each value of the column.
  std::span<const uint32_t> indices() const { return {indices_.as<uint32_t>(), values_.size()}; }

 private:
  template <class T>
  void index_numbers();
  template <class KeyAt>
  void index_hashed(KeyAt key_at);
  template <class SlotAt, class Find>
  void index_slotted(size_t slot_count, SlotAt slot_at, Find find);
  uint32_t add_entry(size_t index);

  Column values_;
  size_t bytes_left_;
  std::vector<uint32_t> entries_;
  Buffer indices_;
};

}  // namespace marquetry::encode
