#include "kernels/query/numbering.h"

#include <chrono>

namespace marquetry::query {
namespace {

// Up to so many possible words for each row, an array takes no more memory than a hash table might.
constexpr size_t kMaxWordsPerRow = 12;
constexpr size_t kMaxArraySize = size_t{1} << 26;
constexpr size_t kPrefetchDistance = 16;

}  // namespace

// The seed keeps any data from colliding every time. The result does not depend on it.
Numbering::Numbering(uint64_t greatest, size_t row_count)
    : row_count_(row_count), seed_(uint64_t(std::chrono::steady_clock::now().time_since_epoch().count())) {
  if (greatest <= std::min(kMaxWordsPerRow * row_count, kMaxArraySize)) id_of_word_.grow_to(greatest + 1, kNoRow);
}

uint64_t Numbering::hash(uint64_t word) const {
  word = (word ^ seed_) * 0x9e3779b97f4a7c15;
  return (word ^ word >> 32) * 0xd6e8feb86659fd93;
}

void Numbering::assign(const uint64_t* words, size_t word_count, uint32_t* ids) {
  if (id_of_word_.size() == 0) return assign_by_hash(words, word_count, ids);
  uint32_t* const id_of_word = id_of_word_.data();
  const size_t size = id_of_word_.size();
  // All the loads come first, so that a mispredicted branch does not hold up those that miss the cache.
  uint32_t highest = 0;
  for (size_t i = 0; i < word_count; ++i) {
    require(words[i] < size, Fault::kBadJob);
    highest = std::max(highest, ids[i] = id_of_word[words[i]]);
  }
  if (highest != kNoRow) return;
  auto next = static_cast<uint32_t>(count_);
  for (size_t i = 0; i < word_count; ++i) {
    const uint32_t id = std::min(id_of_word[words[i]], next);
    ids[i] = id_of_word[words[i]] = id;
    next += id == next;
  }
  count_ = next;
}

void Numbering::assign_by_hash(const uint64_t* words, size_t word_count, uint32_t* ids) {
  make_room(word_count);
  uint64_t* const slots = slots_.data();
  uint64_t* const word_of_id = word_of_id_.data();
  const size_t last_slot = slots_.size() - 1, shift = shift_;
  uint64_t hashes[kBlockSize + kPrefetchDistance];
  for (size_t i = 0; i < word_count; ++i) hashes[i] = hash(words[i]);
  std::fill_n(hashes + word_count, kPrefetchDistance, 0);
  size_t count = count_;
  for (size_t i = 0; i < word_count; ++i) {
    prefetch(slots + (hashes[i + kPrefetchDistance] >> shift));
    const uint64_t tag = hashes[i] << 32;
    for (size_t at = hashes[i] >> shift;; at = (at + 1) & last_slot) {
      if (slots[at] == 0) {
        word_of_id[count] = words[i];
        ids[i] = static_cast<uint32_t>(count);
        slots[at] = tag | ++count;
        break;
      }
      if (const uint64_t id = (slots[at] ^ tag) - 1; id < count && word_of_id[id] == words[i]) {
        ids[i] = static_cast<uint32_t>(id);
        break;
      }
    }
  }
  count_ = count;
  seen_count_ += word_count;
}

void Numbering::make_room(size_t word_count) {
  if (count_ + word_count <= word_of_id_.size()) return;
  // Words that have hardly repeated so far are unlikely to, and growing step by step would double the work.
  const bool are_all_new = seen_count_ > 0 && count_ > seen_count_ - seen_count_ / 16;
  const size_t wanted =
      std::max(count_ + word_count, std::min(row_count_, (are_all_new ? 64 : 2) * (count_ + word_count)));
  const size_t slot_count = std::bit_ceil(2 * wanted);
  Array<uint64_t> words(slot_count / 2);
  std::copy_n(word_of_id_.data(), count_, words.data());
  word_of_id_ = std::move(words);
  slots_ = Array<uint64_t>(slot_count, 0);
  shift_ = size_t(std::countl_zero(slot_count - 1));
  for (size_t id = 0; id < count_; ++id) {
    const uint64_t hashed = hash(word_of_id_[id]);
    size_t at = hashed >> shift_;
    while (slots_[at] != 0) at = (at + 1) & (slot_count - 1);
    slots_[at] = hashed << 32 | (id + 1);
  }
}

}  // namespace marquetry::query
