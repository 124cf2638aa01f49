#include "kernels/query/accumulator.h"
#include "kernels/query/words.h"

namespace marquetry::query {
namespace {

template <class T>
OwnedVector pick(Order order, const Array<T>& items, std::span<const uint32_t> groups) {
  Array<T> picked(groups.size());
  for (size_t i = 0; i < groups.size(); ++i) picked[i] = items[groups[i]];
  return {groups.size(), order, sizeof(T), picked.take()};
}

class Count final : public Accumulator {
 public:
  explicit Count(const Pieces& pieces) : pieces_(pieces) {}

  void grow_to(size_t group_count) override { counts_.grow_to(group_count, 0); }

  void add(const Block& block) override {
    const Vector& vector = pieces_[block.piece];
    int64_t* const counts = counts_.data();
    if (const uint32_t* const ids = block.ids) {
      return for_each_present(vector, block.first, block.count, [=](size_t i) { ++counts[ids[i]]; });
    }
    int64_t count = 0;
    for_each_present(vector, block.first, block.count, [&](size_t) { ++count; });
    counts[0] += count;
  }

  OwnedVector result(std::span<const uint32_t> groups) const override { return pick(Order::kSigned, counts_, groups); }

 private:
  const Pieces& pieces_;
  Array<int64_t> counts_;
};

// Which groups have a value. Without nulls all have, and nothing is kept.
class Presence {
 public:
  explicit Presence(const Pieces& pieces) : is_kept_(pieces.has_validity()) {
    for (const Vector& vector : pieces.vectors()) is_kept_ |= vector.count == 0;
  }

  void grow_to(size_t group_count) { flags_.grow_to(is_kept_ ? group_count : 0, 0); }

  void add(const Vector& vector, const Block block) {
    if (!is_kept_) return;
    for_each_present(vector, block.first, block.count,
                     [block, flags = flags_.data()](size_t i) { flags[block.group_of(i)] = 1; });
  }

  std::optional<Buffer> validity(std::span<const uint32_t> groups) const {
    return is_kept_ ? validity_of(groups.size(), [&](size_t i) { return flags_[groups[i]] != 0; }) : std::nullopt;
  }

 private:
  bool is_kept_;
  Array<uint8_t> flags_;
};

class FloatSum final : public Accumulator {
 public:
  explicit FloatSum(const Pieces& pieces) : pieces_(pieces), presence_(pieces) {}

  void grow_to(size_t group_count) override {
    sums_.grow_to(group_count, 0);
    presence_.grow_to(group_count);
  }

  void add(const Block& block) override {
    const Vector& vector = pieces_[block.piece];
    presence_.add(vector, block);
    with_float_type(vector, [&, sums = sums_.data()]<class Item>(Item) {
      const auto number_at = [items = vector.bytes.data() + block.first * sizeof(Item)](size_t i) {
        return static_cast<double>(load<Item>(items + i * sizeof(Item)));
      };
      if (const uint32_t* const ids = block.ids) {
        return for_each_present(vector, block.first, block.count, [=](size_t i) { sums[ids[i]] += number_at(i); });
      }
      double sum = sums[0];
      for_each_present(vector, block.first, block.count, [&](size_t i) { sum += number_at(i); });
      sums[0] = sum;
    });
  }

  OwnedVector result(std::span<const uint32_t> groups) const override {
    OwnedVector out = pick(Order::kFloat, sums_, groups);
    // Processors differ in the bits of a NaN that they make.
    for (double& sum : std::span(out.bytes.as<double>(), out.count)) {
      if (std::isnan(sum)) sum = std::bit_cast<double>(uint64_t{0x7ff8} << 48);
    }
    out.validity = presence_.validity(groups);
    return out;
  }

 private:
  const Pieces& pieces_;
  Presence presence_;
  Array<double> sums_;
};

// Two's complement, the lowest limb first. It has a limb more than a result, so that no sum of one job wraps around.
struct Wide {
  std::array<uint64_t, kWideSumBytes / 8 + 1> limbs;

  static Wide of(uint64_t low, bool is_negative) {
    Wide wide;
    wide.limbs.fill(is_negative ? UINT64_MAX : 0);
    wide.limbs[0] = low;
    return wide;
  }

  static Wide of(int64_t value) { return of(static_cast<uint64_t>(value), value < 0); }

  static Wide of(Bytes big_endian) {
    require(big_endian.size() <= kWideSumBytes, Fault::kTooLarge);
    Wide wide = of(big_endian[0] >= 0x80 ? -1 : 0);
    std::reverse_copy(big_endian.begin(), big_endian.end(), reinterpret_cast<uint8_t*>(wide.limbs.data()));
    return wide;
  }

  void add(const Wide& other) {
    for (uint64_t i = 0, carry = 0; i < limbs.size(); ++i) {
      const uint64_t sum = limbs[i] + other.limbs[i];
      limbs[i] = sum + carry;
      carry = sum < other.limbs[i] || limbs[i] < sum;
    }
  }

  bool fits(size_t limb_count) const {
    const uint64_t sign = limbs[limb_count - 1] >> 63 != 0 ? UINT64_MAX : 0;
    return std::all_of(limbs.begin() + ptrdiff_t(limb_count), limbs.end(), [=](uint64_t limb) { return limb == sign; });
  }
};

// A sum is its 64-bit part plus its wide part. There are no wide parts until a value or a sum needs one.
class ExactSum final : public Accumulator {
 public:
  explicit ExactSum(const Pieces& pieces) : pieces_(pieces), presence_(pieces) {}

  void grow_to(size_t group_count) override {
    sums_.grow_to(group_count, 0);
    presence_.grow_to(group_count);
  }

  void add(const Block& block) override {
    const Vector& vector = pieces_[block.piece];
    presence_.add(vector, block);
    if (vector.order == Order::kDecimal) return add_decimals(vector, block);
    with_integer_type(vector, [&]<class Item>(Item) { add_integers<Item>(vector, block); });
  }

  OwnedVector result(std::span<const uint32_t> groups) const override {
    OwnedVector out = wides_.size() == 0 ? pick(Order::kSigned, sums_, groups) : with_wide_parts(groups);
    out.validity = presence_.validity(groups);
    return out;
  }

 private:
  template <class Item>
  void add_integers(const Vector& vector, const Block block) {
    const auto item_at = [items = vector.bytes.data() + block.first * sizeof(Item)](size_t i) {
      return load<Item>(items + i * sizeof(Item));
    };
    if constexpr (sizeof(Item) < 8) {
      if (block.ids == nullptr) {
        int64_t sum = 0;
        for_each_present(vector, block.first, block.count, [&](size_t i) { sum += item_at(i); });
        return add_narrow(sums_.data(), 0, sum);
      }
    }
    for_each_present(vector, block.first, block.count, [&, sums = sums_.data()](size_t i) {
      const Item item = item_at(i);
      if constexpr (std::is_same_v<Item, uint64_t>) {
        if (item > INT64_MAX) return add_wide(block.group_of(i), Wide::of(item, false));
      }
      add_narrow(sums, block.group_of(i), static_cast<int64_t>(item));
    });
  }

  void add_decimals(const Vector& vector, const Block& block) {
    for_each_present(vector, block.first, block.count, [&](size_t i) {
      const Bytes digits = significant_bytes(vector.value(block.first + i));
      if (digits.size() > 8) return add_wide(block.group_of(i), Wide::of(digits));
      uint64_t bits = digits[0] >= 0x80 ? UINT64_MAX : 0;
      for (const uint8_t byte : digits) bits = bits << 8 | byte;
      add_narrow(sums_.data(), block.group_of(i), static_cast<int64_t>(bits));
    });
  }

  MARQUETRY_INLINE void add_narrow(int64_t* sums, size_t group, int64_t value) {
    const int64_t before = sums[group];
    const auto sum = static_cast<int64_t>(static_cast<uint64_t>(before) + static_cast<uint64_t>(value));
    if (((before ^ sum) & (value ^ sum)) < 0) [[unlikely]] {
      add_wide(group, Wide::of(value));
    } else {
      sums[group] = sum;
    }
  }

  void add_wide(size_t group, const Wide& value) {
    wides_.grow_to(group + 1, {});
    wides_[group].add(value);
  }

  OwnedVector with_wide_parts(std::span<const uint32_t> groups) const {
    Array<int64_t> narrow(groups.size());
    Array<uint8_t> wide(groups.size() * kWideSumBytes);
    bool do_all_fit = true;
    for (size_t i = 0; i < groups.size(); ++i) {
      Wide sum = Wide::of(sums_[groups[i]]);
      if (groups[i] < wides_.size()) sum.add(wides_[groups[i]]);
      require(sum.fits(kWideSumBytes / 8), Fault::kTooLarge);
      do_all_fit &= sum.fits(1);
      narrow[i] = static_cast<int64_t>(sum.limbs[0]);
      const auto* const bytes = reinterpret_cast<const uint8_t*>(sum.limbs.data());
      std::reverse_copy(bytes, bytes + kWideSumBytes, &wide[i * kWideSumBytes]);
    }
    if (do_all_fit) return {groups.size(), Order::kSigned, 8, narrow.take()};
    return {groups.size(), Order::kDecimal, kWideSumBytes, wide.take()};
  }

  const Pieces& pieces_;
  Presence presence_;
  Array<int64_t> sums_;
  Array<Wide> wides_;
};

}  // namespace

std::unique_ptr<Accumulator> count_of(const Pieces& pieces) { return std::make_unique<Count>(pieces); }

std::unique_ptr<Accumulator> sum_of(const Pieces& pieces) {
  const bool is_float = pieces[0].order == Order::kFloat;
  for (const Vector& vector : pieces.vectors()) {
    const bool is_number = vector.holds_numbers() || vector.order == Order::kDecimal;
    require(is_number && (vector.order == Order::kFloat) == is_float, Fault::kBadJob);
  }
  if (is_float) return std::make_unique<FloatSum>(pieces);
  return std::make_unique<ExactSum>(pieces);
}

}  // namespace marquetry::query
