// Values in their plainest spelling. Any other is left to TypeScript, which decides what it is.
#pragma once

#include <bit>
#include <string_view>

#include "kernels/bits.h"

namespace marquetry::csv {

constexpr size_t kShapeCount = 20 * 32;

// Cells of one shape fit the same types, so inference needs only the first.
struct Value {
  int64_t bits;
  size_t shape;
};

class ValueReader {
 public:
  explicit ValueReader(Bytes text) : at_(text.data()), end_(at_ + text.size()) {}

  bool read_integer(Value& value) {
    const bool is_negative = take('-');
    const size_t whole_count = whole_digits();
    if (at_ != end_ || whole_count == kNoNumber || digits_ > INT64_MAX || (is_negative && digits_ == 0)) return false;
    const auto magnitude = static_cast<int64_t>(digits_);
    value = {is_negative ? -magnitude : magnitude, 32 * whole_count + (digits_ > kMaxSafeInteger)};
    return true;
  }

  bool read_double(uint8_t mark, Value& value) {
    const bool is_negative = take('-');
    const size_t whole_count = whole_digits();
    const bool has_mark = take(mark);
    const size_t fraction_count = has_mark ? more_digits() : 0;
    if (whole_count == kNoNumber || (has_mark && fraction_count == 0) || fraction_count > kMaxScale) return false;
    int scale = static_cast<int>(fraction_count);
    value.shape = 32 * whole_count + fraction_count;
    if (take('e') || take('E')) {
      const int sign = take('-') ? -1 : take('+') ? 1 : 0;
      const int exponent = end_ - at_ == 1 ? fixed(1) : fixed(2);
      if (whole_count > 1 || (sign == 0 && !has_mark) || exponent < 0) return false;
      scale -= sign < 0 ? -exponent : exponent;
      value.shape = kMaxScale + 1 + has_mark;
    } else if (!has_mark && (digits_ > kMaxSafeInteger || (is_negative && digits_ == 0))) {
      return false;
    }
    double number = 0;
    if (at_ != end_ || !to_double(digits_, scale, number)) return false;
    value.bits = std::bit_cast<int64_t>(is_negative ? -number : number);
    return true;
  }

  bool read_boolean(Value& value) {
    const auto is = [&](std::string_view word) {
      return std::equal(at_, end_, word.begin(), word.end(), [](uint8_t a, char b) { return (a | 0x20) == b; });
    };
    value = {is("true"), 0};
    return value.bits != 0 || is("false");
  }

  bool read_date(Value& value) { return read_day(value) && at_ == end_; }

  // `unit_digits` is 3, 6 or 9.
  bool read_timestamp(size_t unit_digits, Value& value) {
    if (!read_day(value) || !(take('T') || take(' '))) return false;
    const int minute = clock(), second = take(':') ? fixed(2) : -1;
    const bool has_fraction = take('.');
    const size_t fraction_count = has_fraction ? more_digits() : 0;
    if (minute < 0 || second < 0 || second > 59 || (has_fraction && fraction_count == 0)) return false;
    const bool has_zone = at_ != end_;
    const int sign = take('-') ? -1 : take('+') ? 1 : 0;
    const int offset = sign == 0 ? (has_zone && !take('Z') ? -1 : 0) : end_ - at_ == 2 ? hour() * 60 : clock();
    const bool is_far = value.shape != 0;
    if (offset < 0 || at_ != end_ || fraction_count > unit_digits || (is_far && unit_digits > 6)) return false;
    const int64_t seconds = (value.bits * 1440 + minute - sign * offset) * 60 + second;
    value.bits = seconds * power(unit_digits) + static_cast<int64_t>(digits_) * power(unit_digits - fraction_count);
    value.shape += 2 * has_zone + 4 * (fraction_count > 6);
    return true;
  }

  // The double nearest to digits / 10^scale, if JavaScript prints it as that very number.
  static bool to_double(uint64_t digits, int scale, double& number) {
    constexpr uint64_t kFewDigits = 1'000'000'000'000'000;
    for (; digits >= kFewDigits && digits % 10 == 0; digits /= 10) --scale;
    const size_t distance = std::abs(scale);
    if (distance > kMaxScale || digits >= 100 * kFewDigits) return false;
    const double ten_power = static_cast<double>(kFives[distance]) * (1 << distance);
    number = scale < 0 ? static_cast<double>(digits) * ten_power : static_cast<double>(digits) / ten_power;
    // Both operands were exact, and a double gives back any 15 digits.
    if (digits < kFewDigits) return true;
    // `number` is within two doubles of the answer. Times 10^scale * 2^shift, doubles are `step` apart, the last digit
    // counts `unit`, and the error is an integer that 64 bits hold although its two terms overflow.
    uint64_t bits = std::bit_cast<uint64_t>(number);
    const int shift = 1075 - static_cast<int>(bits >> 52) - scale;
    const uint64_t fraction = bits % kHiddenBit;
    if (scale < 0 || shift < 0 || shift > 57 || fraction < 4 || fraction > kHiddenBit - 4) return false;
    const int64_t step = static_cast<int64_t>(kFives[distance]), unit = int64_t{1} << shift;
    auto error = static_cast<int64_t>((digits << shift) - (kHiddenBit + fraction) * kFives[distance]);
    for (; 2 * error > step; error -= step) ++bits;
    for (; 2 * error < -step; error += step) --bits;
    number = std::bit_cast<double>(bits);
    // No number of this length may be nearer to the double, and neither shorter neighbour may round to it.
    const int64_t below = error - static_cast<int64_t>(digits % 10) * unit;
    return 2 * std::abs(error) < unit && 2 * std::abs(below) > step && 2 * std::abs(below + 10 * unit) > step;
  }

 private:
  static constexpr size_t kNoNumber = SIZE_MAX, kMaxScale = 22;
  static constexpr uint64_t kHiddenBit = uint64_t{1} << 52, kMaxSafeInteger = 2 * kHiddenBit - 1;
  static constexpr auto kFives = [] {
    std::array<uint64_t, kMaxScale + 1> powers{1};
    for (size_t i = 1; i <= kMaxScale; ++i) powers[i] = 5 * powers[i - 1];
    return powers;
  }();

  static int64_t power(size_t exponent) { return static_cast<int64_t>(kFives[exponent] << exponent); }

  bool take(uint8_t byte) {
    const bool is_next = at_ != end_ && *at_ == byte;
    at_ += is_next;
    return is_next;
  }

  // Stops after 19 that count.
  size_t more_digits() {
    const uint8_t *const start = at_, *at = at_;
    uint64_t digits = digits_;
    for (; at != end_ && *at >= '0' && *at <= '9' && digits < 1'000'000'000'000'000'000; ++at) {
      digits = 10 * digits + (*at - '0');
    }
    digits_ = digits;
    at_ = at;
    return at - start;
  }

  // A lone zero counts as none.
  size_t whole_digits() {
    if (take('0')) return 0;
    const size_t count = more_digits();
    return count == 0 ? kNoNumber : count;
  }

  // These three give a negative number for other text.
  int fixed(int count) {
    int number = 0;
    for (; count > 0; --count, ++at_) {
      if (at_ == end_ || *at_ < '0' || *at_ > '9') return -1;
      number = 10 * number + (*at_ - '0');
    }
    return number;
  }

  int hour() {
    const int hours = fixed(2);
    return hours > 23 ? -1 : hours;
  }

  int clock() {
    const int hours = hour(), minutes = take(':') ? fixed(2) : -1;
    return minutes < 0 || minutes > 59 ? -1 : 60 * hours + minutes;
  }

  // The shape tells whether the year is out of the reach of nanoseconds.
  bool read_day(Value& value) {
    const int year = fixed(4), month = take('-') ? fixed(2) : 0, day = take('-') ? fixed(2) : 0;
    if (year < 1 || month < 1 || month > 12 || day < 1) return false;
    const bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (day > (month == 2 ? 28 + is_leap : 30 + (month + month / 8) % 2)) return false;
    // In years that start with March, the leap day comes last.
    const int years = year - (month < 3), months = (month + 9) % 12;
    value = {365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 719469,
             year < 1678 || year > 2261};
    return true;
  }

  const uint8_t *at_, *end_;
  uint64_t digits_ = 0;
};

}  // namespace marquetry::csv
