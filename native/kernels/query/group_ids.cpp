#include "kernels/query/group_ids.h"

#include "kernels/index_table.h"
#include "kernels/query/words.h"

namespace marquetry::query {
namespace {

constexpr uint32_t kNullDigit = 0;

// Of one word of each value: its distance from the least where that is small, and otherwise its number.
class WordDigits final : public Digits {
 public:
  WordDigits(const Pieces& pieces, size_t depth) : pieces_(pieces), depth_(depth) {
    uint64_t least = UINT64_MAX, greatest = 0, words[kBlockSize];
    for (const Vector& vector : pieces.vectors()) {
      for (size_t first = 0; first < vector.count; first += kBlockSize) {
        const size_t count = std::min(kBlockSize, vector.count - first);
        read_words(vector, depth, first, count, words);
        for_each_present(vector, first, count, [&](size_t i) {
          least = std::min(least, words[i]);
          greatest = std::max(greatest, words[i]);
        });
      }
    }
    least_ = std::min(least, greatest);
    const bool is_narrow = greatest - least_ < UINT32_MAX;
    base_ = (is_narrow ? greatest - least_ + 1 : pieces.row_count()) + 1;
    if (!is_narrow) numbering_.emplace(UINT64_MAX, pieces.row_count());
  }

  uint64_t base() const override { return base_; }

  void read(size_t piece, size_t first, size_t count, uint32_t* digits) override {
    const Vector& vector = pieces_[piece];
    uint64_t words[kBlockSize];
    read_words(vector, depth_, first, count, words);
    if (numbering_) {
      numbering_->assign(words, count, digits);
      for (size_t i = 0; i < count; ++i) ++digits[i];
    } else {
      for (size_t i = 0; i < count; ++i) digits[i] = static_cast<uint32_t>(words[i] - least_) + 1;
    }
    if (!vector.validity) return;
    for (size_t i = 0; i < count; ++i) digits[i] = vector.is_present(first + i) ? digits[i] : kNullDigit;
  }

 private:
  const Pieces& pieces_;
  const size_t depth_;
  uint64_t least_ = 0;
  uint64_t base_ = 0;
  std::optional<Numbering> numbering_;
};

// An entry of a dictionary is looked up once, when a row first has it.
class BytesDigits final : public Digits {
 public:
  explicit BytesDigits(const Pieces& pieces)
      : pieces_(pieces), entries_(pieces), digit_of_entry_(entries_.count, kNullDigit) {}

  uint64_t base() const override {
    return std::min(pieces_.row_count(), pieces_.all_have_indices() ? entries_.count : SIZE_MAX) + 1;
  }

  void read(size_t piece, size_t first, size_t count, uint32_t* digits) override {
    const Vector& vector = pieces_[piece];
    if (vector.validity) std::fill_n(digits, count, kNullDigit);
    if (!vector.indices) {
      return for_each_present(vector, first, count, [&](size_t i) { digits[i] = look_up(vector, first + i); });
    }
    uint32_t* const known = digit_of_entry_.data() + entries_.firsts[piece];
    const auto read_entries = [&, entry_count = vector.entry_count()]<class Index>(Index) {
      const uint8_t* const indices = vector.indices->data() + first * sizeof(Index);
      for_each_present(vector, first, count, [&](size_t i) {
        const size_t entry = load<Index>(indices + i * sizeof(Index));
        require(entry < entry_count, Fault::kBadJob);
        if (known[entry] == kNullDigit) [[unlikely]] {
          known[entry] = look_up(vector, entry);
        }
        digits[i] = known[entry];
      });
    };
    if (vector.index_width == 1) return read_entries(uint8_t{});
    vector.index_width == 2 ? read_entries(uint16_t{}) : read_entries(uint32_t{});
  }

 private:
  uint32_t look_up(const Vector& vector, size_t entry) {
    return 1 + table_.find_or_add(identity_of(vector.order, vector.entry(entry)), [] {});
  }

  const Pieces& pieces_;
  const EntryNumbers entries_;
  Array<uint32_t> digit_of_entry_;
  IndexTable<Bytes> table_;
};

}  // namespace

GroupIds::GroupIds(std::span<const Pieces> keys, size_t row_count) {
  for (const Pieces& pieces : keys) {
    pieces.check_alike();
    const size_t word_count = pieces[0].holds_numbers() ? 1 : pieces[0].order == Order::kInt96 ? 2 : 0;
    if (word_count == 0) steps_.push_back({std::make_unique<BytesDigits>(pieces), nullptr});
    for (size_t depth = 0; depth < word_count; ++depth) {
      steps_.push_back({std::make_unique<WordDigits>(pieces, depth), nullptr});
    }
  }
  uint64_t word_count = 1;
  for (Step& step : steps_) {
    if (word_count > UINT64_MAX / step.digits->base()) {
      step.before = std::make_unique<Numbering>(word_count - 1, row_count);
      word_count = std::max<size_t>(row_count, 1);
    }
    word_count *= step.digits->base();
  }
  groups_ = std::make_unique<Numbering>(word_count - 1, row_count);
}

void GroupIds::assign(size_t piece, size_t first, size_t count, uint32_t* ids) {
  uint64_t words[kBlockSize];
  for (const Step& step : steps_) {
    if (step.before) {
      step.before->assign(words, count, ids);
      std::copy_n(ids, count, words);
    }
    step.digits->read(piece, first, count, ids);
    if (&step == &steps_.front()) {
      std::copy_n(ids, count, words);
    } else {
      const uint64_t base = step.digits->base();
      for (size_t i = 0; i < count; ++i) words[i] = words[i] * base + ids[i];
    }
  }
  groups_->assign(words, count, ids);
}

}  // namespace marquetry::query
