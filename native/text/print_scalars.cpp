#include "text/print_scalars.h"

#include <bit>
#include <cstring>
#ifdef _MSC_VER
#include <intrin.h>
#endif

namespace marquetry::print {
namespace {

constexpr uint32_t kE8 = 100'000'000;
constexpr uint64_t kZeros = 0x3030303030303030;

// A digit in each byte, the first in the lowest. Each step halves all the lanes of the word with one multiplication.
uint64_t eight_digits(uint32_t value) {
  const uint64_t fours = value / 10000 | uint64_t{value % 10000} << 32;
  const uint64_t hundreds = (fours * 10486 >> 20) & 0x7f0000007f;
  const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  const uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
  return tens | (twos - 10 * tens) << 8;
}

uint8_t* write_last(uint8_t* at, uint64_t digits, size_t count) {
  const uint64_t text = (digits | kZeros) >> 8 * (8 - count);
  std::memcpy(at, &text, 8);
  return at + count;
}

uint8_t* write_eight(uint8_t* at, uint64_t value) {
  return write_last(at, eight_digits(static_cast<uint32_t>(value)), 8);
}

uint8_t* write_two(uint8_t* at, uint8_t before, uint32_t value) {
  at[0] = before;
  at[1] = static_cast<uint8_t>('0' + value / 10);
  at[2] = static_cast<uint8_t>('0' + value % 10);
  return at + 3;
}

uint64_t magnitude(int64_t value) { return value < 0 ? 0 - static_cast<uint64_t>(value) : value; }

uint8_t* write_sign(uint8_t* at, bool is_negative) {
  *at = '-';
  return at + is_negative;
}

// Divides the digits from `start` to `end` by 10 to the power of `scale`.
uint8_t* place_point(uint8_t* start, uint8_t* end, size_t scale) {
  if (scale == 0) return end;
  const size_t count = end - start, moved = std::min(count, scale), gap = count > scale ? 1 : scale - count + 2;
  std::memmove(end - moved + gap, end - moved, moved);
  if (count <= scale) std::memset(start, '0', gap);
  *(end + gap - scale - 1) = '.';
  return end + gap;
}

// Of a number whose lowest limb comes first. Returns the remainder.
uint32_t divide(std::span<uint32_t> limbs, uint32_t divisor) {
  uint64_t rest = 0;
  for (size_t i = limbs.size(); i-- > 0; rest %= divisor) {
    rest = rest << 32 | limbs[i];
    limbs[i] = static_cast<uint32_t>(rest / divisor);
  }
  return static_cast<uint32_t>(rest);
}

struct Wide {
  uint64_t high, low;
};

Wide multiply(uint64_t a, uint64_t b) {
#ifdef _MSC_VER
  return {__umulh(a, b), a * b};
#else
  return {static_cast<uint64_t>(static_cast<__uint128_t>(a) * b >> 64), a * b};
#endif
}

// The leading 128 bits of the powers of ten, rounded up. They are those of the powers of five.
class Powers {
 public:
  Powers() {
    Limbs up{1}, down{};
    down.back() = 1;
    for (int power = 0; power <= kLargest; ++power) {
      table_[kLargest - power] = leading_bits(down, true);
      table_[kLargest + power] = leading_bits(up, power > kLargestExact);
      divide(down, 5);
      uint64_t carry = 0;
      for (uint32_t& limb : up) limb = static_cast<uint32_t>(carry = (carry >> 32) + uint64_t{limb} * 5);
    }
  }

  Wide operator[](int power) const { return table_[kLargest + power]; }

 private:
  static constexpr int kLargest = 324, kLargestExact = 55;
  using Limbs = std::array<uint32_t, 30>;

  static Wide leading_bits(const Limbs& limbs, bool rounds_up) {
    int top = limbs.size() - 1;
    while (limbs[top] == 0) --top;
    const int shift = std::countl_zero(limbs[top]);
    const auto limb = [&](int i) { return i < 0 ? uint64_t{0} : limbs[i]; };
    const auto word = [&](int i) { return (limb(i) << 32 | limb(i - 1)) << shift | limb(i - 2) << shift >> 32; };
    // No low word is all ones, so nothing is carried.
    return {word(top), word(top - 2) + rounds_up};
  }

  std::array<Wide, 2 * kLargest + 1> table_;
};

struct Scientific {
  uint64_t digits;
  int exponent;
};

// The shortest decimal that reads back as this positive double, and of those the nearest, by Giulietti's Schubfach
// method. The libc++ of macOS 11 has no std::to_chars for doubles.
Scientific shortest_decimal(uint64_t bits) {
  static const Powers powers;
  const int biased = static_cast<int>(bits >> 52), binary = std::max(biased, 1) - 1075;
  const uint64_t fraction = bits & low_bits(52), significand = fraction | uint64_t{biased > 0} << 52;
  const bool is_gap_below_smaller = fraction == 0 && biased > 1;
  // The constants are log10(2), log10(4/3) and log2(10) in fixed point.
  const int exponent = (binary * 1262611 - is_gap_below_smaller * 524031) >> 22;
  const int shift = binary + (-exponent * 1741647 >> 19) + 1;
  const Wide power = powers[-exponent];
  // From quarters of the last bit to quarters of the last digit. An inexact result is made odd, so it equals no bound.
  const auto scale = [&](uint64_t quarters) {
    const Wide product = multiply(power.high, quarters << shift);
    const uint64_t middle = product.low + multiply(power.low, quarters << shift).high;
    return (product.high + (middle < product.low)) | (middle > 1);
  };
  const uint64_t is_odd = significand & 1, value = scale(4 * significand);
  const uint64_t lowest = scale(4 * significand - 2 + is_gap_below_smaller) + is_odd;
  const uint64_t highest = scale(4 * significand + 2) - is_odd;
  const uint64_t below = value / 4, tens = below / 10;
  if (below >= 10 && lowest <= 40 * tens) return {tens, exponent + 1};
  if (below >= 10 && 40 * tens + 40 <= highest) return {tens + 1, exponent + 1};
  const bool is_above_nearer = value % 4 + below % 2 > 2;
  return {below + (4 * below < lowest || (is_above_nearer && 4 * below + 4 <= highest)), exponent};
}

template <uint32_t kPower, int kZeroCount>
void drop_zeros(Scientific& number) {
  if (number.digits % kPower == 0) number = {number.digits / kPower, number.exponent + kZeroCount};
}

int64_t floor_divide(int64_t value, int64_t divisor) { return value / divisor - (value % divisor < 0); }

uint64_t ticks_per_second(size_t digits) { return digits == 3 ? 1000 : digits == 6 ? 1'000'000 : 1'000'000'000; }

}  // namespace

uint8_t* write_unsigned(uint8_t* at, uint64_t value) {
  size_t group_count = 0;
  uint64_t groups[2];
  for (; value >= kE8 && group_count < 2; value /= kE8) groups[group_count++] = value % kE8;
  const uint64_t digits = eight_digits(static_cast<uint32_t>(value));
  at = write_last(at, digits, 8 - std::countr_zero(digits | uint64_t{1} << 56) / 8);
  while (group_count > 0) at = write_eight(at, groups[--group_count]);
  return at;
}

uint8_t* write_signed(uint8_t* at, int64_t value) {
  return write_unsigned(write_sign(at, value < 0), magnitude(value));
}

uint8_t* write_double(uint8_t* at, double value) {
  const uint64_t bits = load<uint64_t>(&value);
  at = write_sign(at, bits >> 63);
  if (value == 0) return place_point(at, write_unsigned(at, 0), bits >> 63);
  Scientific number = shortest_decimal(bits & low_bits(63));
  if (number.digits % 10 == 0) {
    for (int pass = 0; pass < 2; ++pass) drop_zeros<kE8, 8>(number);
    drop_zeros<10000, 4>(number);
    drop_zeros<100, 2>(number);
    drop_zeros<10, 1>(number);
  }
  uint8_t* end = write_unsigned(at, number.digits);
  const int count = static_cast<int>(end - at), whole_count = count + number.exponent;
  if (whole_count > 21 || whole_count < -5) {
    end = place_point(at, end, count - 1);
    *end++ = 'e';
    if (whole_count > 0) *end++ = '+';
    return write_signed(end, whole_count - 1);
  }
  if (number.exponent < 0) return place_point(at, end, -number.exponent);
  std::memset(end, '0', 24);
  return end + number.exponent;
}

uint8_t* write_decimal(uint8_t* at, int64_t unscaled, size_t scale) {
  at = write_sign(at, unscaled < 0);
  return place_point(at, write_unsigned(at, magnitude(unscaled)), scale);
}

uint8_t* write_decimal(uint8_t* at, Bytes big_endian, size_t scale) {
  const bool is_negative = !big_endian.empty() && big_endian[0] >= 128;
  std::array<uint32_t, kMaxDecimalBytes / 4> limbs{};
  size_t limb_count = 0;
  for (uint32_t i = 0, carry = is_negative; i < big_endian.size(); ++i, carry >>= 8) {
    carry += big_endian[big_endian.size() - 1 - i] ^ (is_negative ? 255 : 0);
    limbs[i / 4] |= (carry & 255) << i % 4 * 8;
    if (limbs[i / 4] != 0) limb_count = i / 4 + 1;
  }
  uint32_t groups[10];
  size_t group_count = 0;
  for (; limb_count > 2; limb_count -= limbs[limb_count - 1] == 0) {
    groups[group_count++] = divide(std::span(limbs).first(limb_count), kE8);
  }
  at = write_sign(at, is_negative);
  uint8_t* end = write_unsigned(at, uint64_t{limbs[1]} << 32 | limbs[0]);
  while (group_count > 0) end = write_eight(end, groups[--group_count]);
  return place_point(at, end, scale);
}

uint8_t* write_date(uint8_t* at, int64_t epoch_day) {
  // Years are counted from March of the year 0, which puts each leap day last.
  const int64_t days = epoch_day + 719'468, cycle = floor_divide(days, 146'097);
  const auto of_cycle = static_cast<uint32_t>(days - cycle * 146'097);
  const uint32_t years = (of_cycle - of_cycle / 1460 + of_cycle / 36'524 - of_cycle / 146'096) / 365;
  const uint32_t of_year = of_cycle - (365 * years + years / 4 - years / 100), months = (5 * of_year + 2) / 153;
  const int64_t year = 400 * cycle + years + (months >= 10);
  const bool has_sign = year < 0 || year > 9999;
  if (has_sign) *at++ = year < 0 ? '-' : '+';
  const auto size = static_cast<uint32_t>(magnitude(year));
  at = size >= 1'000'000 ? write_unsigned(at, size) : write_last(at, eight_digits(size), has_sign ? 6 : 4);
  return write_two(write_two(at, '-', (months + 2) % 12 + 1), '-', of_year - (153 * months + 2) / 5 + 1);
}

uint8_t* write_time(uint8_t* at, uint64_t ticks, size_t digits) {
  const uint64_t per_second = ticks_per_second(digits), seconds = ticks / per_second;
  if (seconds < 10 * 3600) *at++ = '0';
  at = write_two(write_two(write_unsigned(at, seconds / 3600), ':', seconds / 60 % 60), ':', seconds % 60);
  // A leading 1 keeps the fraction's zeros, and then gives way to the point.
  uint8_t* const end = write_unsigned(at, per_second + ticks % per_second);
  *at = '.';
  return end;
}

uint8_t* write_timestamp(uint8_t* at, int64_t epoch_day, int64_t ticks, size_t digits) {
  const auto per_day = static_cast<int64_t>(86'400 * ticks_per_second(digits));
  const int64_t rest = ticks % per_day;
  at = write_date(at, epoch_day + floor_divide(ticks, per_day));
  *at = 'T';
  return write_time(at + 1, rest < 0 ? rest + per_day : rest, digits);
}

}  // namespace marquetry::print
