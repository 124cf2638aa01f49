// Values as unsigned words that order as the values do. A number is one word. Other values have one for each depth.
#pragma once

#include "kernels/order.h"
#include "kernels/query/job.h"

namespace marquetry::query {

constexpr uint64_t kSignBit = uint64_t{1} << 63;

struct Half {
  uint16_t bits;
  explicit operator double() const { return half_to_double(bits); }
};

// Calls `visit` with a value of the type of the items, which are SIGNED or UNSIGNED.
template <class Visit>
void with_integer_type(const Vector& vector, Visit visit) {
  const bool is_signed = vector.order == Order::kSigned;
  if (vector.width == 1) return is_signed ? visit(int8_t{}) : visit(uint8_t{});
  if (vector.width == 2) return is_signed ? visit(int16_t{}) : visit(uint16_t{});
  if (vector.width == 4) return is_signed ? visit(int32_t{}) : visit(uint32_t{});
  return is_signed ? visit(int64_t{}) : visit(uint64_t{});
}

template <class Visit>
void with_float_type(const Vector& vector, Visit visit) {
  return vector.width == 2 ? visit(Half{}) : vector.width == 4 ? visit(float{}) : visit(double{});
}

template <class Item>
MARQUETRY_INLINE uint64_t word_of(Item item) {
  if constexpr (std::is_integral_v<Item>) {
    return static_cast<uint64_t>(item) ^ (std::is_signed_v<Item> ? kSignBit : 0);
  } else {
    // Adding 0 turns -0 into 0.
    const double number = static_cast<double>(item) + 0.0;
    const auto bits = std::bit_cast<uint64_t>(number);
    return std::isnan(number) ? UINT64_MAX
                              : bits ^ (static_cast<uint64_t>(std::bit_cast<int64_t>(bits) >> 63) | kSignBit);
  }
}

// Without the bytes in front that only repeat its sign. No bytes at all are zero.
inline Bytes significant_bytes(Bytes decimal) {
  static constexpr uint8_t kZero[1] = {};
  while (decimal.size() > 1 && decimal[0] == (decimal[1] < 0x80 ? 0 : 0xff)) decimal = decimal.subspan(1);
  return decimal.empty() ? Bytes(kZero) : decimal;
}

// Bytes that are equal just where the values are, for BYTES and DECIMAL.
MARQUETRY_INLINE Bytes identity_of(Order order, Bytes value) {
  return order == Order::kDecimal ? significant_bytes(value) : value;
}

// Whether values that share `word` at `depth`, and all the words before it, have another.
bool has_next_word(Order order, size_t depth, uint64_t word);

// The words of `count` slots from `first` on. That of a null has no meaning.
void read_words(const Vector& vector, size_t depth, size_t first, size_t count, uint64_t* out);

// The same for the slots `rows[i] - start`.
void read_words(const Vector& vector, size_t depth, std::span<const uint32_t> rows, size_t start, uint64_t* out);

}  // namespace marquetry::query
