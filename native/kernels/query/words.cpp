#include "kernels/query/words.h"

namespace marquetry::query {
namespace {

constexpr size_t kBytesPerWord = 7;
// In the lowest byte of a word, which otherwise counts the bytes that it holds.
constexpr uint64_t kHasMore = kBytesPerWord + 1;

uint64_t bytes_word(Bytes value, size_t depth) {
  const Bytes rest = value.subspan(std::min(value.size(), depth * kBytesPerWord));
  const size_t held = std::min(rest.size(), kBytesPerWord);
  uint64_t word = std::min<uint64_t>(rest.size(), kHasMore);
  for (size_t i = 0; i < held; ++i) word |= uint64_t{rest[i]} << (56 - 8 * i);
  return word;
}

// The first word orders by sign and length, after which the bytes order as text does.
uint64_t decimal_word(Bytes value, size_t depth) {
  const Bytes digits = significant_bytes(value);
  if (depth > 0) return bytes_word(digits, depth - 1);
  return digits[0] >= 0x80 ? kSignBit - digits.size() : kSignBit + digits.size();
}

template <class SlotAt>
void read(const Vector& vector, size_t depth, size_t count, SlotAt slot_at, uint64_t* out) {
  const uint8_t* const items = vector.bytes.data();
  const auto read_numbers = [&]<class Item>(Item) {
    for (size_t i = 0; i < count; ++i) out[i] = word_of(load<Item>(items + slot_at(i) * sizeof(Item)));
  };
  if (vector.order == Order::kFloat) return with_float_type(vector, read_numbers);
  if (vector.holds_numbers()) return with_integer_type(vector, read_numbers);
  for (size_t i = 0; i < count; ++i) {
    const size_t slot = slot_at(i);
    if (vector.order == Order::kInt96) {
      const Moment moment = moment_at(items + 12 * slot);
      out[i] = word_of(depth == 0 ? moment.first : moment.second);
    } else {
      const Bytes value = vector.is_present(slot) ? vector.value(slot) : Bytes();
      out[i] = vector.order == Order::kDecimal ? decimal_word(value, depth) : bytes_word(value, depth);
    }
  }
}

}  // namespace

bool has_next_word(Order order, size_t depth, uint64_t word) {
  if (order == Order::kBytes || (order == Order::kDecimal && depth > 0)) return (word & 0xff) == kHasMore;
  return depth == 0 && (order == Order::kDecimal || order == Order::kInt96);
}

void read_words(const Vector& vector, size_t depth, size_t first, size_t count, uint64_t* out) {
  read(
      vector, depth, count, [first](size_t i) { return first + i; }, out);
}

void read_words(const Vector& vector, size_t depth, std::span<const uint32_t> rows, size_t start, uint64_t* out) {
  read(
      vector, depth, rows.size(), [rows, start](size_t i) { return rows[i] - start; }, out);
}

}  // namespace marquetry::query
