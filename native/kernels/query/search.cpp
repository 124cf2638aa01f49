#include "kernels/query/search.h"

namespace marquetry::query {
namespace {

constexpr size_t kStretch = 64;

// The first position from `at` on where `text` has `part`, which is not empty, or else the size of `text`.
size_t find_part(Bytes text, Bytes part, size_t at) {
  const size_t last = part.size() - 1, second = last / 3, third = 2 * last / 3;
  const uint8_t a = part[0], b = part[second], c = part[third], d = part[last];
  const auto may_start = [=](const uint8_t* bytes) -> uint8_t {
    return (bytes[0] == a) & (bytes[second] == b) & (bytes[third] == c) & (bytes[last] == d);
  };
  for (; at + last < text.size(); at += kStretch) {
    const uint8_t* const bytes = text.data() + at;
    const size_t count = std::min(kStretch, text.size() - last - at);
    if (count == kStretch) {
      // Four bytes of the part rule out nearly every stretch, in a loop that the compiler turns into vectors.
      uint8_t any = 0;
      for (size_t i = 0; i < kStretch; ++i) any |= may_start(bytes + i);
      if (any == 0) continue;
    }
    for (size_t i = 0; i < count; ++i) {
      if (may_start(bytes + i) != 0 && std::memcmp(bytes + i, part.data(), part.size()) == 0) return at + i;
    }
  }
  return text.size();
}

// A bit for each slot of a vector without indices, null or not.
Array<uint8_t> search_entries(const Vector& entries, Bytes part, bool is_at_end) {
  Array<uint8_t> bitmap(bytes_for(entries.count), 0);
  const auto set = [&](size_t entry) { bitmap[entry / 8] |= static_cast<uint8_t>(1 << entry % 8); };
  if (is_at_end || part.empty()) {
    for (size_t entry = 0; entry < entries.count; ++entry) {
      const Bytes value = entries.entry(entry);
      if (value.size() >= part.size() && std::equal(part.rbegin(), part.rend(), value.rbegin())) set(entry);
    }
    return bitmap;
  }
  // The entries lie side by side, so they are searched as one text. A find that runs past its entry does not count.
  size_t found = find_part(entries.bytes, part, 0);
  for (size_t entry = 0; entry < entries.count && found < entries.bytes.size(); ++entry) {
    const Bytes value = entries.entry(entry);
    const size_t end = size_t(value.data() - entries.bytes.data()) + value.size();
    if (found >= end) continue;
    if (found + part.size() <= end) set(entry);
    found = find_part(entries.bytes, part, end);
  }
  return bitmap;
}

}  // namespace

Buffer search(const Vector& vector, Bytes part, bool is_at_end) {
  require(vector.order == Order::kBytes, Fault::kBadJob);
  Array<uint8_t> of_entries = search_entries(vector.dictionary(), part, is_at_end);
  if (!vector.indices) {
    for (size_t i = 0; vector.validity && i < of_entries.size(); ++i) of_entries[i] &= (*vector.validity)[i];
    return of_entries.take();
  }
  Array<uint8_t> of_slots(bytes_for(vector.count), 0);
  for_each_present(vector, 0, vector.count, [&](size_t slot) {
    const size_t entry = vector.entry_of(slot);
    of_slots[slot / 8] |= static_cast<uint8_t>((of_entries[entry / 8] >> entry % 8 & 1) << slot % 8);
  });
  return of_slots.take();
}

}  // namespace marquetry::query
