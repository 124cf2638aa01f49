#pragma once

#include "kernels/query/job.h"

namespace marquetry::query {

// Numbers words from 0, in the order in which they are first seen.
class Numbering {
 public:
  // At most `row_count` words will come, all of them at most `greatest`.
  Numbering(uint64_t greatest, size_t row_count);

  size_t count() const { return count_; }
  // At most kBlockSize words at a time.
  void assign(const uint64_t* words, size_t word_count, uint32_t* ids);

 private:
  void assign_by_hash(const uint64_t* words, size_t word_count, uint32_t* ids);
  void make_room(size_t word_count);
  uint64_t hash(uint64_t word) const;

  const size_t row_count_;
  const uint64_t seed_;
  size_t seen_count_ = 0;
  size_t count_ = 0;
  // Where the words are dense enough: the id of each, or kNoRow.
  Array<uint32_t> id_of_word_;
  // Otherwise a hash table. A slot has half a hash over an id plus one, so most misses need not look at the word.
  Array<uint64_t> slots_;
  Array<uint64_t> word_of_id_;
  size_t shift_ = 0;
};

}  // namespace marquetry::query
