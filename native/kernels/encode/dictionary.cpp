#include "kernels/encode/dictionary.h"

#include "kernels/index_table.h"

namespace marquetry::encode {
namespace {

// Clearing this many slots costs less than hashing one value.
constexpr size_t kMaxSlotsPerValue = 4;

template <class T>
struct Range {
  T least;
  size_t size;
};

// Where the values lie, as signed integers, if that is narrow enough to give each number in it a slot.
template <class T>
std::optional<Range<T>> narrow_range(const Column values) {
  using Signed = std::make_signed_t<T>;
  constexpr size_t kBatch = 256;
  if (values.size() == 0) return {};
  Signed least = values.item<Signed>(0), greatest = least;
  const auto spread = [&] { return static_cast<T>(static_cast<T>(greatest) - static_cast<T>(least)); };
  for (size_t at = 0; at < values.size();) {
    for (const size_t end = std::min(at + kBatch, values.size()); at < end; ++at) {
      least = std::min(least, values.item<Signed>(at));
      greatest = std::max(greatest, values.item<Signed>(at));
    }
    if (spread() >= kMaxSlotsPerValue * values.size()) return {};
  }
  return Range<T>{static_cast<T>(least), size_t{spread()} + 1};
}

}  // namespace

Dictionary::Dictionary(const Column& values, size_t byte_limit)
    : values_(values), bytes_left_(std::min<size_t>(byte_limit, INT32_MAX)) {
  indices_.extend<uint32_t>(values.size());
  if (values.width() == 4) {
    index_numbers<uint32_t>();
  } else if (values.width() == 8) {
    index_numbers<uint64_t>();
  } else {
    index_hashed([values](size_t i) { return values[i]; });
  }
}

template <class T>
void Dictionary::index_numbers() {
  const auto key_at = [values = values_](size_t i) { return values.item<T>(i); };
  const std::optional<Range<T>> range = narrow_range<T>(values_);
  if (!range) return index_hashed(key_at);
  const auto slot_at = [key_at, least = range->least](size_t i) -> T { return key_at(i) - least; };
  index_slotted(range->size, slot_at, [this](size_t i) { return add_entry(i); });
}

template <class KeyAt>
void Dictionary::index_hashed(KeyAt key_at) {
  IndexTable<decltype(key_at(0))> table;
  const auto on_new = [this](size_t i) { return [this, i] { add_entry(i); }; };
  if (const Positions picks = values_.picks(); values_.position_count() < picks.size()) {
    // Each position is hashed once, however often it is picked.
    const auto find = [&](size_t i) { return table.find_or_add(key_at(i), on_new(i)); };
    return index_slotted(
        values_.position_count(), [picks](size_t i) { return picks[i]; }, find);
  }
  uint32_t* const indices = indices_.as<uint32_t>();
  for (size_t i = 0, count = values_.size(); i < count; ++i) indices[i] = table.find_or_add(key_at(i), on_new(i));
}

// Values with the same slot are equal, so `find` is asked for the index of only the first.
template <class SlotAt, class Find>
void Dictionary::index_slotted(size_t slot_count, SlotAt slot_at, Find find) {
  Buffer memory;
  uint32_t* const slots = empty_slots(slot_count, memory);
  uint32_t* const indices = indices_.as<uint32_t>();
  for (size_t i = 0, count = values_.size(); i < count; ++i) {
    uint32_t& slot = slots[slot_at(i)];
    if (slot == kNoIndex) [[unlikely]] {
      slot = find(i);
    }
    indices[i] = slot;
  }
}

uint32_t Dictionary::add_entry(size_t index) {
  const size_t size = values_.holds_byte_arrays() ? 4 + values_[index].size() : values_.width();
  require(size <= bytes_left_, Fault::kTooLarge);
  bytes_left_ -= size;
  entries_.push_back(values_.position(index));
  return static_cast<uint32_t>(entries_.size() - 1);
}

}  // namespace marquetry::encode
