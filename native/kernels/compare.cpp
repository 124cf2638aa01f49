#include "kernels/compare.h"

#include <cmath>
#include <functional>
#include <utility>

#include "kernels/order.h"

namespace marquetry {
namespace {

Bytes byte_array_at(const ValuesView& values, size_t index) {
  const auto begin = static_cast<size_t>(values.offsets[index]), end = static_cast<size_t>(values.offsets[index + 1]);
  require(begin <= end && end <= values.bytes.size(), Fault::kBadJob);
  return values.bytes.subspan(begin, end - begin);
}

template <class KeyAt, class CutAt, class Below>
void match_keys(const Predicate& predicate, std::span<uint8_t> flags, KeyAt key_at, CutAt cut_at, Below below) {
  const size_t cut_count = predicate.cuts.count;
  const bool starts_inside = predicate.starts_inside;
  if (cut_count == 1 || cut_count == 2) {
    // One range is the usual case, and needs no branch.
    const auto first = cut_at(0), last = cut_at(cut_count - 1);
    const bool is_closed = cut_count == 2;
    for (size_t i = 0; i < flags.size(); ++i) {
      const auto key = key_at(i);
      flags[i] = starts_inside ^ !below(key, first) ^ (is_closed & !below(key, last));
    }
    return;
  }
  // Several searches go in step and take no branch on their keys, so that their reads overlap.
  constexpr size_t kLanes = 8;
  for (size_t first = 0; first < flags.size(); first += kLanes) {
    const size_t lane_count = std::min(kLanes, flags.size() - first);
    decltype(key_at(0)) keys[kLanes];
    size_t lows[kLanes] = {};
    for (size_t lane = 0; lane < kLanes; ++lane) keys[lane] = key_at(first + std::min(lane, lane_count - 1));
    // The count of cuts at or below a key is one of the `choices` numbers from its low on.
    for (size_t choices = cut_count + 1; choices > 1; choices -= choices / 2) {
      const size_t half = choices / 2;
      for (size_t lane = 0; lane < kLanes; ++lane)
        lows[lane] += half * !below(keys[lane], cut_at(lows[lane] + half - 1));
    }
    for (size_t lane = 0; lane < lane_count; ++lane) flags[first + lane] = starts_inside ^ (lows[lane] % 2 == 1);
  }
}

// Whether integers lie in the `length` from `first` on, which is below 2^63. Baseline x86-64 has no vector comparison
// of 64 bits, so the answer is the sign of a difference.
template <class KeyAt>
void match_short_range(uint64_t first, uint64_t length, uint8_t starts_inside, std::span<uint8_t> flags, KeyAt key_at) {
  for (size_t i = 0; i < flags.size(); ++i) {
    const uint64_t distance = static_cast<uint64_t>(key_at(i)) - first;
    flags[i] = starts_inside ^ static_cast<uint8_t>((~distance & (distance - length)) >> 63);
  }
}

// `Key` is the type of the cuts, which check_predicate has found to be eight bytes each.
template <class Key, class Item, class Widen>
void match_numbers(const Predicate& predicate, const uint8_t* items, std::span<uint8_t> flags, Widen widen) {
  const auto key_at = [=](size_t i) -> Key { return widen(load<Item>(items + i * sizeof(Item))); };
  const auto cut_at = [cuts = predicate.cuts.bytes.data()](size_t i) { return load<Key>(cuts + i * sizeof(Key)); };
  if constexpr (std::is_integral_v<Key>) {
    if (predicate.cuts.count == 2 && cut_at(0) < cut_at(1)) {
      const auto first = static_cast<uint64_t>(cut_at(0)), length = static_cast<uint64_t>(cut_at(1)) - first;
      if (length <= INT64_MAX) return match_short_range(first, length, predicate.starts_inside, flags, key_at);
    }
  }
  match_keys(predicate, flags, key_at, cut_at, std::less<Key>());
  if constexpr (std::is_floating_point_v<Key>) {
    const uint8_t matches_nan = predicate.matches_nan;
    for (size_t i = 0; i < flags.size(); ++i) flags[i] = std::isnan(key_at(i)) ? matches_nan : flags[i];
  }
}

template <class Key, class Int32>
void match_integers(const Predicate& predicate, const uint8_t* items, size_t width, std::span<uint8_t> flags) {
  if (width == 8) return match_numbers<Key, Key>(predicate, items, flags, std::identity());
  if (width == 1) return match_numbers<Key, uint8_t>(predicate, items, flags, std::identity());
  const auto narrow = [spare = 32 - predicate.bit_width](uint32_t item) {
    return static_cast<Int32>(item << spare) >> spare;
  };
  match_numbers<Key, uint32_t>(predicate, items, flags, narrow);
}

class MatchingDecoder final : public ValueDecoder {
 public:
  MatchingDecoder(std::unique_ptr<ValueDecoder> values, ValueBuilder block, const Predicate& predicate, size_t step)
      : values_(std::move(values)), block_(std::move(block)), predicate_(predicate), step_(step) {}

  void read(size_t count, ValueBuilder& out) override {
    for (size_t taken; count > 0; count -= taken) {
      taken = std::min(count, step_);
      block_.clear();
      values_->read(taken, block_);
      match_values(predicate_, block_.view(), block_.width(), out);
    }
  }

  void skip(size_t count) override { values_->skip(count); }
  void check_value_count(size_t value_count) const override { values_->check_value_count(value_count); }

 private:
  std::unique_ptr<ValueDecoder> values_;
  ValueBuilder block_;
  const Predicate& predicate_;
  const size_t step_;
};

}  // namespace

void check_predicate(const Predicate& predicate, PhysicalType type, size_t width) {
  const ValuesView& cuts = predicate.cuts;
  const size_t bits = predicate.bit_width;
  require(cuts.count < cuts.offsets.size(), Fault::kBadJob);
  size_t shortest = SIZE_MAX;
  for (size_t i = 0; i < cuts.count; ++i) shortest = std::min(shortest, byte_array_at(cuts, i).size());
  const auto cuts_have = [&](size_t size) { return shortest >= size && cuts.bytes.size() == cuts.count * size; };
  switch (predicate.order) {
    case Order::kSigned:
    case Order::kUnsigned:
      return require(cuts_have(8) && (width == 1 || width == 4 || width == 8) && bits > 0 && bits <= 8 * width,
                     Fault::kBadJob);
    case Order::kFloat:
      return require(cuts_have(8) && (width == 2 || width == 4 || width == 8), Fault::kBadJob);
    case Order::kInt96:
      return require(cuts_have(16) && width == 12, Fault::kBadJob);
    case Order::kBytes:
    case Order::kDecimal:
      return require(width > 0 || type == PhysicalType::kByteArray, Fault::kBadJob);
  }
  throw KernelFault{Fault::kBadJob};
}

void match_values(const Predicate& predicate, const ValuesView& values, size_t width, ValueBuilder& out) {
  const std::span<uint8_t> flags(out.extend_items(values.count), values.count);
  const uint8_t* const items = values.bytes.data();
  const auto bytes_at = [&](size_t i) {
    return width > 0 ? Bytes(items + i * width, width) : byte_array_at(values, i);
  };
  const auto cut_at = [&](size_t i) { return byte_array_at(predicate.cuts, i); };
  switch (predicate.order) {
    case Order::kSigned:
      return match_integers<int64_t, int32_t>(predicate, items, width, flags);
    case Order::kUnsigned:
      return match_integers<uint64_t, uint32_t>(predicate, items, width, flags);
    case Order::kFloat:
      if (width == 2) return match_numbers<double, uint16_t>(predicate, items, flags, half_to_double);
      if (width == 4) return match_numbers<double, float>(predicate, items, flags, std::identity());
      return match_numbers<double, double>(predicate, items, flags, std::identity());
    case Order::kBytes:
      return match_keys(predicate, flags, bytes_at, cut_at, [](Bytes a, Bytes b) { return bytes_below(a, b); });
    case Order::kDecimal:
      return match_keys(predicate, flags, bytes_at, cut_at, decimal_below);
    case Order::kInt96: {
      const auto cut_moment = [cuts = predicate.cuts.bytes.data()](size_t i) {
        return Moment{load<int64_t>(cuts + 16 * i), load<int64_t>(cuts + 16 * i + 8)};
      };
      return match_keys(
          predicate, flags, [=](size_t i) { return moment_at(items + 12 * i); }, cut_moment, std::less());
    }
  }
}

std::unique_ptr<ValueDecoder> open_matching(std::unique_ptr<ValueDecoder> values, ValueBuilder block,
                                            const Predicate& predicate, size_t step) {
  return std::make_unique<MatchingDecoder>(std::move(values), std::move(block), predicate, step);
}

}  // namespace marquetry
