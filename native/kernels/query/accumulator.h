#pragma once

#include <memory>

#include "kernels/query/job.h"

namespace marquetry::query {

// At most kBlockSize slots of one piece.
struct Block {
  size_t piece;
  size_t first;
  size_t count;
  // The group of each slot, or null where there is only one group.
  const uint32_t* ids;

  size_t group_of(size_t i) const { return ids == nullptr ? 0 : ids[i]; }
};

// One value for each group.
class Accumulator {
 public:
  virtual ~Accumulator() = default;
  virtual void grow_to(size_t group_count) = 0;
  virtual void add(const Block& block) = 0;
  virtual OwnedVector result(std::span<const uint32_t> groups) const = 0;
};

std::unique_ptr<Accumulator> count_of(const Pieces& pieces);
std::unique_ptr<Accumulator> sum_of(const Pieces& pieces);
std::unique_ptr<Accumulator> extreme_of(const Pieces& pieces, bool is_max);

}  // namespace marquetry::query
