#include "kernels/slots.h"

namespace marquetry {

uint64_t* SlotBuilder::bitmap_for(size_t slot_count) {
  const size_t added = words_for(slot_count) + 1 - buffer_.size() / 8;
  std::fill_n(buffer_.extend<uint64_t>(added), added, 0);
  return buffer_.as<uint64_t>();
}

void SlotBuilder::append_valid(size_t count) {
  if (null_count_ > 0) set_bits(bitmap_for(slot_count_ + count), slot_count_, slot_count_ + count);
  slot_count_ += count;
}

void SlotBuilder::append_validity(const BlockMask& valid, size_t count) {
  const size_t null_count = count - count_bits(valid, count);
  if (null_count == 0) return append_valid(count);
  if (null_count_ == 0) {
    buffer_.reserve(8 * (words_for(expected_count_) + 1));
    set_bits(bitmap_for(slot_count_), 0, slot_count_);
  }
  uint64_t* const words = bitmap_for(slot_count_ + count) + slot_count_ / 64;
  const size_t shift = slot_count_ % 64;
  for (size_t i = 0; i < words_for(count); ++i) {
    words[i] |= valid[i] << shift;
    words[i + 1] = valid[i] >> 1 >> (63 - shift);
  }
  slot_count_ += count;
  null_count_ += null_count;
}

void SlotBuilder::append_lists(const BlockMask& lists, const BlockMask& elements, size_t level_count) {
  const size_t list_count = count_bits(lists, level_count);
  const auto base = static_cast<uint32_t>(element_count_);
  element_count_ += count_bits(elements, level_count);
  require(element_count_ <= INT32_MAX, Fault::kTooLarge);
  if (slot_count_ == 0) buffer_.reserve((expected_count_ + 1) * sizeof(uint32_t));
  uint32_t* const offsets = buffer_.extend<uint32_t>(list_count);
  simd::active().rank_bits(lists.data(), elements.data(), words_for(level_count), base, offsets);
  slot_count_ += list_count;
}

DecodedLevel SlotBuilder::finish() && {
  DecodedLevel level{slot_count_, null_count_, std::nullopt, std::nullopt};
  if (is_list_) {
    *buffer_.extend<uint32_t>(1) = static_cast<uint32_t>(element_count_);
    buffer_.shrink_to_fit();
    level.offsets = std::move(buffer_);
  } else if (null_count_ > 0) {
    buffer_.set_size(bytes_for(slot_count_));
    buffer_.shrink_to_fit();
    level.validity = std::move(buffer_);
  }
  return level;
}

}  // namespace marquetry
