#pragma once

#include <memory>

#include "kernels/query/numbering.h"

namespace marquetry::query {

// Gives each row a digit, which is equal just where the values of a key are.
class Digits {
 public:
  virtual ~Digits() = default;
  // Above every digit, and at most 2^32.
  virtual uint64_t base() const = 0;
  virtual void read(size_t piece, size_t first, size_t count, uint32_t* digits) = 0;
};

// Numbers groups in the order of their first rows. The digits of a row's keys make one word, and words are numbered.
class GroupIds {
 public:
  GroupIds(std::span<const Pieces> keys, size_t row_count);

  size_t count() const { return groups_->count(); }
  // At most kBlockSize slots of one piece at a time, in the order of the rows.
  void assign(size_t piece, size_t first, size_t count, uint32_t* ids);

 private:
  struct Step {
    std::unique_ptr<Digits> digits;
    // Makes the words so far smaller, where another digit would not fit.
    std::unique_ptr<Numbering> before;
  };

  std::vector<Step> steps_;
  std::unique_ptr<Numbering> groups_;
};

}  // namespace marquetry::query
