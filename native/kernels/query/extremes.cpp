#include "kernels/query/accumulator.h"
#include "kernels/query/gather.h"
#include "kernels/query/words.h"

namespace marquetry::query {
namespace {

// Keeps the row of each group's best value, with a Key by which the next is compared to it.
template <class Key>
class Extreme : public Accumulator {
 public:
  Extreme(const Pieces& pieces, bool is_max) : pieces_(pieces), is_max_(is_max) {}

  void grow_to(size_t group_count) override { best_.grow_to(group_count, {}); }

  OwnedVector result(std::span<const uint32_t> groups) const override {
    Array<uint32_t> rows(groups.size());
    for (size_t i = 0; i < groups.size(); ++i) rows[i] = best_[groups[i]].row;
    return gather(pieces_, rows.span());
  }

 protected:
  template <class KeyAt, class IsBetter>
  void keep_best(const Block block, KeyAt key_at, IsBetter is_better) {
    const size_t first_row = pieces_.start_of(block.piece) + block.first;
    for_each_present(pieces_[block.piece], block.first, block.count, [&, bests = best_.data()](size_t i) {
      Best& best = bests[block.group_of(i)];
      const Key key = key_at(i);
      if (best.row == kNoRow || is_better(key, best.key)) best = {key, static_cast<uint32_t>(first_row + i)};
    });
  }

  const Pieces& pieces_;
  const bool is_max_;

 private:
  struct Best {
    Key key = {};
    uint32_t row = kNoRow;
  };

  Array<Best> best_;
};

class NumberExtreme final : public Extreme<uint64_t> {
 public:
  using Extreme::Extreme;

  void add(const Block& block) override {
    uint64_t words[kBlockSize];
    read_words(pieces_[block.piece], 0, block.first, block.count, words);
    keep_best(
        block, [&, flip = is_max_ ? UINT64_MAX : 0](size_t i) { return words[i] ^ flip; }, std::less());
  }
};

class BytesExtreme final : public Extreme<Bytes> {
 public:
  using Extreme::Extreme;

  void add(const Block& block) override {
    const Vector& vector = pieces_[block.piece];
    const auto is_below = [order = vector.order](Bytes a, Bytes b) {
      if (order == Order::kInt96) return moment_at(a.data()) < moment_at(b.data());
      if (a.data() == b.data() && a.size() == b.size()) return false;
      return order == Order::kDecimal ? decimal_below(a, b) : bytes_below(a, b);
    };
    const auto is_better = [&](Bytes a, Bytes b) { return is_max_ ? is_below(b, a) : is_below(a, b); };
    keep_best(
        block, [&](size_t i) { return vector.value(block.first + i); }, is_better);
  }
};

}  // namespace

std::unique_ptr<Accumulator> extreme_of(const Pieces& pieces, bool is_max) {
  pieces.check_alike();
  if (pieces[0].holds_numbers()) return std::make_unique<NumberExtreme>(pieces, is_max);
  return std::make_unique<BytesExtreme>(pieces, is_max);
}

}  // namespace marquetry::query
