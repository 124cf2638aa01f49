#include "text/json_column.h"

#include <cmath>
#include <cstdlib>
#include <limits>

#include "text/csv_values.h"
#include "text/print_scalars.h"

namespace marquetry::json {
namespace {

constexpr double kMaxSafeInteger = 0x1p53 - 1;
// An integer of so many digits is below 2^53.
constexpr int64_t kSafeDigits = 15;
// Far past the digits of any decimal.
constexpr int64_t kManyDigits = 1000;

// From the first digit that is not 0 to the last, as a number. UINT64_MAX if they are more than a double has.
uint64_t significant_digits(std::string_view text) {
  uint64_t digits = 0, significant = 0;
  for (const char c : text) {
    if (c > '9') break;
    if (c < '0') continue;
    if (digits < 100'000'000'000'000'000) digits = 10 * digits + uint64_t(c - '0');
    if (c != '0') significant = digits < 100'000'000'000'000'000 ? digits : UINT64_MAX;
  }
  return significant;
}

struct Real {
  double value = 0;
  bool prints_back = true;
};

Real to_any_magnitude(const Number& number) {
  // Without its point, the number reads the same in every locale.
  const std::string_view text = number.text.substr(number.is_negative);
  std::string plain(text.substr(0, size_t(number.whole_count)));
  if (number.fraction_count > 0) plain += text.substr(plain.size() + 1, size_t(number.fraction_count));
  uint8_t printed[print::kMaxScalarSize + 1] = {'e'};
  const auto up_to = [&](const uint8_t* end) {
    return std::string_view(reinterpret_cast<char*>(printed), size_t(end - printed));
  };
  plain += up_to(print::write_signed(printed + 1, number.exponent - number.fraction_count));
  const double value = std::strtod(plain.c_str(), nullptr);
  return {value, std::isfinite(value) &&
                     significant_digits(up_to(print::write_double(printed, value))) == significant_digits(text)};
}

Real to_real(const Number& number) {
  const int64_t scale = number.fraction_count - number.exponent;
  Real real;
  if (!number.is_finite) {
    real.value =
        number.text[0] == 'N' ? std::numeric_limits<double>::quiet_NaN() : std::numeric_limits<double>::infinity();
  } else if (number.significant_count > 19 || std::abs(scale) > kManyDigits ||
             !csv::ValueReader::to_double(number.digits, int(scale), real.value)) {
    real = to_any_magnitude(number);
  }
  if (number.is_negative) real.value = -real.value;
  return real;
}

bool fits_int64(const Number& number, uint64_t magnitude) {
  return number.whole_count <= 19 && magnitude <= uint64_t{INT64_MAX} + number.is_negative;
}

// Takes `1.0` too, as pandas writes the integers of a column with nulls.
int64_t to_integer(const Number& number) {
  expect(number.is_finite && !number.has_exponent && number.whole_count + number.fraction_count <= 19);
  uint64_t magnitude = number.digits;
  for (int64_t left = number.fraction_count; left > 0; --left, magnitude /= 10) expect(magnitude % 10 == 0);
  expect(fits_int64(number, magnitude));
  return static_cast<int64_t>(number.is_negative ? 0 - magnitude : magnitude);
}

}  // namespace

void Column::add_number(const Number& number) {
  const bool is_integer = number.is_finite && number.fraction_count == 0 && !number.has_exponent && number.text != "-0";
  const auto [real, prints_back] = output == Output::kFloat || !is_integer ? to_real(number) : Real();
  whole_digits = std::max(whole_digits, number.whole_count + number.exponent);
  scale = std::max(scale, number.fraction_count - number.exponent);
  if (!number.is_finite) {
    traits |= kFraction | kNotFinite;
  } else if (!is_integer) {
    traits |= kFraction;
    if (std::abs(real) > kMaxSafeInteger) traits |= kLarge;
    if (!prints_back) traits |= kInexact;
  } else if (number.whole_count > kSafeDigits) {
    if (!fits_int64(number, number.digits)) traits |= kPastInt64 | kInexact;
    if (number.digits >> 53 != 0) traits |= kInexact;
  }

  // A narrow integer is stored with 8 bytes too, which the buffer's padding allows.
  if (output == Output::kSigned || output == Output::kUnsigned) {
    const int64_t integer = to_integer(number);
    const int64_t excess = integer >> (8 * width - (output == Output::kSigned || width == 8));
    expect(excess == 0 || (excess == -1 && output == Output::kSigned));
    store(values.extend(width), integer);
  } else if (output == Output::kFloat && width == 8) {
    expect(std::isfinite(real) == number.is_finite);
    store(values.extend(8), real);
  } else if (output == Output::kFloat) {
    expect(!number.is_finite || std::abs(real) <= std::numeric_limits<float>::max());
    store(values.extend(width), static_cast<float>(real));
  }
}

void Column::add_moment(std::string_view text) {
  csv::ValueReader reader({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
  csv::Value value{};
  const size_t unit_digits = 3 * (size_t(output) - size_t(Output::kDate));
  expect(unit_digits == 0 ? reader.read_date(value) : reader.read_timestamp(unit_digits, value));
  store(values.extend(width), value.bits);
}

void Column::add_nulls(size_t count) {
  const size_t more_bytes = bytes_for(length + count) - validity.size();
  std::memset(validity.extend(more_bytes), 0xff, more_bytes);
  std::memset(values.extend(count * width), 0, count * width);
  for (; count > 0; --count, ++length) {
    validity.data()[length / 8] &= uint8_t(~(1u << length % 8));
    if (has_offsets()) end_slot(size_t(offsets.as<int32_t>()[offsets.size() / 4 - 1]));
  }
}

void Column::write(Reply& reply) {
  const size_t facts[] = {value_count,
                          present_count,
                          kinds,
                          traits,
                          size_t(std::min(whole_digits, kManyDigits)),
                          size_t(std::min(scale, kManyDigits))};
  for (const size_t fact : facts) reply.word(fact);
  if (output == Output::kNone) return;
  if (length % 8 != 0) validity.data()[length / 8] &= uint8_t(low_bits(length % 8));
  for (Buffer* const buffer : {&validity, &offsets, &values}) {
    buffer->shrink_to_fit();
    reply.buffer(buffer->size() > 0 ? std::optional(std::move(*buffer)) : std::nullopt);
  }
}

}  // namespace marquetry::json
