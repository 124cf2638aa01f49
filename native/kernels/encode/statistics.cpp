#include "kernels/encode/statistics.h"

#define XXH_INLINE_ALL
#include <common/xxhash.h>

#include <functional>

#include "kernels/order.h"

namespace marquetry::encode {
namespace {

template <class Key>
struct Extremes {
  using Limits = std::numeric_limits<Key>;
  Key least = Limits::has_infinity ? Limits::infinity() : Limits::max();
  Key greatest = Limits::has_infinity ? -Limits::infinity() : Limits::min();

  // NaN changes nothing.
  void include(Key low, Key high) {
    least = low < least ? low : least;
    greatest = high > greatest ? high : greatest;
  }
};

// Has no branch, and several lanes that do not wait for each other.
template <class KeyAt>
auto extremes_of(size_t begin, size_t end, KeyAt key_at) {
  constexpr size_t kLanes = 4;
  Extremes<decltype(key_at(0))> lanes[kLanes];
  for (; begin + kLanes <= end; begin += kLanes) {
    for (size_t k = 0; k < kLanes; ++k) lanes[k].include(key_at(begin + k), key_at(begin + k));
  }
  for (; begin < end; ++begin) lanes[0].include(key_at(begin), key_at(begin));
  for (const auto& lane : lanes) lanes[0].include(lane.least, lane.greatest);
  return lanes[0];
}

// Finds the batches that hold the bounds, and then looks for their places in those alone.
template <class Item, class ToKey = std::identity>
Bounds number_bounds(const Column& values, Buffer& scratch, ToKey to_key = {}) {
  constexpr size_t kBatch = 256;
  const uint8_t* const items = values.items(scratch).data();
  const auto key_at = [=](size_t i) { return to_key(load<Item>(items + i * sizeof(Item))); };
  using Key = decltype(key_at(0));
  Extremes<Key> all;
  size_t least_from = 0, greatest_from = 0;
  uint32_t nan_count = 0;
  for (size_t at = 0; at < values.size(); at += kBatch) {
    const size_t end = std::min(at + kBatch, values.size());
    const Extremes<Key> batch = extremes_of(at, end, key_at);
    if (batch.least < all.least) least_from = at;
    if (batch.greatest > all.greatest) greatest_from = at;
    all.include(batch.least, batch.greatest);
    if constexpr (std::is_floating_point_v<Key>) {
      for (size_t i = at; i < end; ++i) nan_count += std::isnan(key_at(i));
    }
  }
  const auto find = [&](size_t at, Key key) {
    while (at < values.size() && key_at(at) != key) ++at;
    return at < values.size() ? values.position(at) : kNoPosition;
  };
  return {find(least_from, all.least), find(greatest_from, all.greatest), nan_count};
}

template <class Int32, class Int64>
Bounds integer_bounds(const Column& values, size_t bit_width, Buffer& scratch) {
  if (values.width() == 8) return number_bounds<Int64>(values, scratch);
  if (values.width() == 1) return number_bounds<uint8_t>(values, scratch);
  const auto top_bits = [spare = 32 - bit_width](uint32_t item) { return static_cast<Int32>(item << spare); };
  return number_bounds<uint32_t>(values, scratch, top_bits);
}

template <class Below>
Bounds compared_bounds(const Column values, Below below) {
  if (values.size() == 0) return {};
  size_t min = 0, max = 0;
  Bytes least = values[0], greatest = least;
  for (size_t i = 1; i < values.size(); ++i) {
    const Bytes value = values[i];
    if (below(greatest, value)) {
      max = i;
      greatest = value;
    } else if (below(value, least)) {
      min = i;
      least = value;
    }
  }
  return {values.position(min), values.position(max), 0};
}

// The first bytes decide most comparisons without a call.
MARQUETRY_INLINE bool text_below(Bytes a, Bytes b) {
  return !a.empty() && !b.empty() && a[0] != b[0] ? a[0] < b[0] : bytes_below(a, b);
}

}  // namespace

std::optional<std::vector<uint32_t>> few_distinct(std::span<const uint32_t> ids, size_t limit) {
  if (2 * limit >= ids.size()) return {};
  std::vector<uint8_t> flags(limit);
  uint8_t* const is_seen = flags.data();
  // Of a handful of numbers, all have usually come early.
  const auto early = ids.first(std::min(ids.size(), 16 * limit));
  for (const uint32_t id : early) is_seen[id] = 1;
  if (std::ranges::find(flags, 0) != flags.end()) {
    for (const uint32_t id : ids.subspan(early.size())) is_seen[id] = 1;
  }
  std::vector<uint32_t> distinct;
  for (size_t id = 0; id < limit; ++id) {
    if (is_seen[id]) distinct.push_back(static_cast<uint32_t>(id));
  }
  return distinct;
}

Bounds find_bounds(const Column& values, const Ordering& ordering, Buffer& scratch) {
  switch (ordering.order) {
    case Order::kSigned:
      return integer_bounds<int32_t, int64_t>(values, ordering.bit_width, scratch);
    case Order::kUnsigned:
      return integer_bounds<uint32_t, uint64_t>(values, ordering.bit_width, scratch);
    case Order::kFloat:
      if (values.width() == 2) return number_bounds<uint16_t>(values, scratch, half_to_double);
      return values.width() == 4 ? number_bounds<float>(values, scratch) : number_bounds<double>(values, scratch);
    case Order::kBytes:
      return compared_bounds(values, [](Bytes a, Bytes b) { return text_below(a, b); });
    case Order::kDecimal:
      return compared_bounds(values, decimal_below);
    case Order::kInt96:
      return compared_bounds(values, [](Bytes a, Bytes b) { return moment_at(a.data()) < moment_at(b.data()); });
  }
  throw KernelFault{Fault::kBadJob};
}

Buffer build_bloom_filter(const Column& values, size_t block_count) {
  constexpr uint32_t kSalts[] = {0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d,
                                 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31};
  constexpr size_t kBlockWords = std::size(kSalts);
  require(block_count <= INT32_MAX / sizeof kSalts, Fault::kTooLarge);
  Buffer filter;
  uint32_t* const words = filter.extend<uint32_t>(block_count * kBlockWords);
  std::fill_n(words, block_count * kBlockWords, 0);
  for (size_t i = 0; i < values.size(); ++i) {
    const Bytes value = values[i];
    const uint64_t hash = XXH64(value.data(), value.size(), 0);
    uint32_t* const block = words + ((hash >> 32) * block_count >> 32) * kBlockWords;
    for (size_t k = 0; k < kBlockWords; ++k) block[k] |= 1u << (static_cast<uint32_t>(hash) * kSalts[k] >> 27);
  }
  return filter;
}

}  // namespace marquetry::encode
