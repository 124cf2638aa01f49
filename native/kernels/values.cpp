#include "kernels/values.h"

namespace marquetry {
namespace {

template <class T>
void spread_items(T* items, const BlockMask& present, size_t value_count, size_t slot_count) {
  T dense[kBlockSize];
  std::copy_n(items, value_count, dense);
  std::fill_n(items, slot_count, T{0});
  const T* next = dense;
  for_each_set_bit(present, slot_count, [&](size_t slot) { items[slot] = *next++; });
}

bool is_set(const BlockMask& mask, size_t position) { return (mask[position / 64] >> position % 64 & 1) != 0; }

}  // namespace

ValueBuilder::ValueBuilder(size_t width, bool holds_byte_arrays)
    : width_(width), holds_byte_arrays_(holds_byte_arrays) {
  if (holds_byte_arrays) *offsets_.extend<int32_t>(1) = 0;
}

ValuesView ValueBuilder::view() const {
  return {count_, bytes_.span(), {offsets_.as<int32_t>(), offsets_.size() / sizeof(int32_t)}};
}

void ValueBuilder::reserve(size_t count, size_t byte_array_bytes) {
  bytes_.reserve(holds_byte_arrays_ ? byte_array_bytes : count * width_);
  if (holds_byte_arrays_) offsets_.reserve(count * sizeof(int32_t));
}

void ValueBuilder::clear() {
  count_ = 0;
  bytes_.set_size(0);
  if (holds_byte_arrays_) offsets_.set_size(sizeof(int32_t));
}

ValueBuilder::ByteArrays ValueBuilder::extend_byte_arrays(size_t count, size_t size) {
  const size_t start = bytes_.size();
  require(size <= byte_limit_ - start, Fault::kTooLarge);
  count_ += count;
  return {bytes_.extend(size), start, offsets_.extend<int32_t>(count)};
}

void ValueBuilder::append(Bytes value) {
  if (holds_byte_arrays_) {
    const ByteArrays added = extend_byte_arrays(1, value.size());
    std::copy(value.begin(), value.end(), added.bytes);
    added.ends[0] = static_cast<int32_t>(bytes_.size());
  } else {
    require(value.size() == width_, Fault::kBadValues);
    std::copy(value.begin(), value.end(), extend_items(1));
  }
}

void ValueBuilder::compact(const BlockMask& kept, size_t count) {
  count_ -= count;
  uint8_t* const first = bytes_.data() + count_ * width_;
  size_t kept_count = 0;
  const bool done = with_item_type(width_, [&]<class T>(T) {
    T* const items = reinterpret_cast<T*>(first);
    T* next = items;
    for_each_set_bit(kept, count, [&](size_t i) { *next++ = items[i]; });
    kept_count = static_cast<size_t>(next - items);
  });
  if (!done) {
    for_each_set_bit(kept, count,
                     [&](size_t i) { std::memmove(first + kept_count++ * width_, first + i * width_, width_); });
  }
  count_ += kept_count;
  bytes_.set_size(count_ * width_);
}

void ValueBuilder::spread(const BlockMask& present, size_t value_count, size_t slot_count) {
  const size_t first_slot = count_ - value_count;
  if (holds_byte_arrays_) {
    extend_byte_arrays(slot_count - value_count, 0);
    int32_t* const offsets = offsets_.as<int32_t>() + first_slot;
    for (size_t slot = slot_count; slot > value_count; --slot) {
      offsets[slot] = offsets[value_count];
      value_count -= is_set(present, slot - 1);
    }
    return;
  }
  extend_items(slot_count - value_count);
  uint8_t* const first = bytes_.data() + first_slot * width_;
  const auto spread_typed = [&]<class T>(T) {
    spread_items(reinterpret_cast<T*>(first), present, value_count, slot_count);
  };
  if (with_item_type(width_, spread_typed)) return;
  for (size_t slot = slot_count; slot-- > 0;) {
    if (is_set(present, slot)) {
      std::memmove(first + slot * width_, first + --value_count * width_, width_);
    } else {
      std::memset(first + slot * width_, 0, width_);
    }
  }
}

Values ValueBuilder::finish() && {
  bytes_.shrink_to_fit();
  offsets_.shrink_to_fit();
  Values values{count_, std::move(bytes_), std::nullopt};
  if (holds_byte_arrays_) values.offsets = std::move(offsets_);
  return values;
}

Values ValueBuilder::finish_as_bitmap() && {
  Buffer bitmap;
  // The padding of each Buffer covers the last, partial word.
  mark_at_least(bytes_.data(), count_, 1, reinterpret_cast<uint64_t*>(bitmap.extend(bytes_for(count_))));
  return {count_, std::move(bitmap), std::nullopt};
}

}  // namespace marquetry
