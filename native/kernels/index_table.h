#pragma once

#include <chrono>

#include "kernels/bits.h"

namespace marquetry {

constexpr uint32_t kNoIndex = UINT32_MAX;

// Replaces the content of `buffer`.
inline uint32_t* empty_slots(size_t count, Buffer& buffer) {
  buffer.set_size(0);
  uint32_t* const slots = buffer.extend<uint32_t>(count);
  std::fill_n(slots, count, kNoIndex);
  return slots;
}

// Numbers keys from 0 as they come. Key is an unsigned integer or Bytes. Slots hold only the numbers, and grow with
// the keys, so that they stay in the cache.
template <class Key>
class IndexTable {
 public:
  IndexTable() { resize(kFirstSlotCount); }

  // Calls `on_new` before it adds a key.
  template <class OnNew>
  MARQUETRY_INLINE uint32_t find_or_add(Key key, OnNew on_new) {
    size_t slot = hash(key) >> shift_;
    for (; slots_[slot] != kNoIndex; slot = (slot + 1) & last_slot_) {
      if (are_equal(keys_.as<Key>()[slots_[slot]], key)) [[likely]] {
        return slots_[slot];
      }
    }
    on_new();
    *keys_.extend<Key>(1) = key;
    slots_[slot] = static_cast<uint32_t>(count_++);
    // Each collision is a mispredicted branch, which costs more than the empty slots do.
    if (4 * count_ > last_slot_) resize((last_slot_ + 1) * (last_slot_ < kQuickGrowthLimit ? 4 : 2));
    return static_cast<uint32_t>(count_ - 1);
  }

 private:
  static constexpr size_t kFirstSlotCount = 1 << 10;
  static constexpr size_t kQuickGrowthLimit = 1 << 16;

  static uint64_t mix(uint64_t word) {
    word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
    return (word ^ word >> 32) * 0xd6e8feb86659fd93;
  }

  uint64_t hash(uint64_t key) const { return mix(key ^ seed_); }

  uint64_t hash(Bytes key) const {
    const uint8_t* const bytes = key.data();
    const size_t size = key.size();
    uint64_t state = seed_ * (2 * size + 1);
    if (size >= 8) {
      for (size_t at = 0; at + 8 < size; at += 8) state = mix(state ^ load<uint64_t>(bytes + at));
      return mix(state ^ load<uint64_t>(bytes + size - 8));
    }
    if (size >= 4) return mix(state ^ load<uint32_t>(bytes) ^ uint64_t{load<uint32_t>(bytes + size - 4)} << 32);
    return mix(size == 0 ? state : state ^ (bytes[0] | bytes[size / 2] << 8 | bytes[size - 1] << 16));
  }

  static bool are_equal(uint64_t a, uint64_t b) { return a == b; }
  // Most keys are short, and two words that overlap compare them for less than a call costs.
  static MARQUETRY_INLINE bool are_equal(Bytes a, Bytes b) {
    const size_t size = a.size();
    if (size != b.size()) return false;
    const auto ends_agree = [&]<class T>(T) {
      const size_t last = size - sizeof(T);
      return ((load<T>(a.data()) ^ load<T>(b.data())) | (load<T>(&a[last]) ^ load<T>(&b[last]))) == 0;
    };
    if (size > 16) return std::memcmp(a.data(), b.data(), size) == 0;
    if (size >= 8) return ends_agree(uint64_t{});
    if (size >= 4) return ends_agree(uint32_t{});
    return size >= 2 ? ends_agree(uint16_t{}) : size == 0 || a[0] == b[0];
  }

  void resize(size_t slot_count) {
    slots_ = empty_slots(slot_count, slot_memory_);
    last_slot_ = slot_count - 1;
    shift_ = std::countl_zero(last_slot_);
    for (size_t index = 0; index < count_; ++index) {
      size_t slot = hash(keys_.as<Key>()[index]) >> shift_;
      while (slots_[slot] != kNoIndex) slot = (slot + 1) & last_slot_;
      slots_[slot] = static_cast<uint32_t>(index);
    }
  }

  // So that no data collides every time. The result does not depend on it.
  const uint64_t seed_ = mix(std::chrono::steady_clock::now().time_since_epoch().count());
  Buffer keys_;
  Buffer slot_memory_;
  uint32_t* slots_ = nullptr;
  size_t last_slot_ = 0;
  size_t shift_ = 0;
  size_t count_ = 0;
};

}  // namespace marquetry
