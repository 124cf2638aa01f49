#include "text/json_scanner.h"

#include <algorithm>
#include <charconv>

#include "kernels/utf8.h"

namespace marquetry::json {
namespace {

constexpr std::string_view kEscapeLetters = "\"\\bfnrt/";
constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t/";
constexpr uint64_t kOnes = 0x0101010101010101;
constexpr uint64_t kHighBits = 0x80 * kOnes;

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool needs_escape(char c) { return c == '"' || c == '\\' || static_cast<uint8_t>(c) < ' '; }

// The lowest mark is exact. A borrow may add false ones above it.
uint64_t mark_below(uint64_t word, uint8_t limit) { return (word - limit * kOnes) & ~word & kHighBits; }

void append_quoted(Buffer& out, std::string_view text) {
  *out.extend(1) = '"';
  for (const char c : text) {
    if (!needs_escape(c)) {
      *out.extend<char>(1) = c;
    } else if (const size_t index = kEscaped.find(c); index != kEscaped.npos) {
      const char escape[] = {'\\', kEscapeLetters[index]};
      append(out, {escape, 2});
    } else {
      const char escape[] = {'\\', 'u', '0', '0', char('0' + c / 16), "0123456789abcdef"[c % 16]};
      append(out, {escape, 6});
    }
  }
  *out.extend(1) = '"';
}

}  // namespace

MARQUETRY_INLINE std::string_view Scanner::plain_characters() {
  const char* const start = at;
  const char* stop = start;
  uint64_t seen = 0;
  for (; end - stop >= 8; stop += 8) {
    const auto word = load<uint64_t>(stop);
    seen |= word;
    const uint64_t marks =
        mark_below(word, ' ') | mark_below(word ^ '"' * kOnes, 1) | mark_below(word ^ '\\' * kOnes, 1);
    if (marks != 0) {
      stop += std::countr_zero(marks) / 8;
      break;
    }
  }
  while (!needs_escape(*stop)) seen |= static_cast<uint8_t>(*stop++);
  at = stop;
  const size_t size = size_t(stop - start);
  if ((seen & kHighBits) != 0) expect(is_utf8({reinterpret_cast<const uint8_t*>(start), size}));
  return {start, size};
}

std::string_view Scanner::string() {
  expect(take('"'));
  std::string_view text = plain_characters();
  if (*at == '\\') {
    unescaped_.set_size(0);
    append(unescaped_, text);
    while (*at == '\\') {
      unescape();
      append(unescaped_, plain_characters());
    }
    text = {unescaped_.as<char>(), unescaped_.size()};
  }
  expect(*at == '"');
  ++at;
  return text;
}

void Scanner::copy_string(Buffer& out) {
  const std::string_view text = string();
  // A copy of a fixed size needs no call. The padding of the buffers allows it, and `unescaped_` has some too.
  constexpr size_t kShort = 32;
  if (text.size() > kShort || size_t(end - at) < kShort) return append(out, text);
  std::memcpy(out.extend(text.size()), text.data(), kShort);
}

uint32_t Scanner::code_unit() {
  uint32_t unit = 0;
  expect(take("\\u") && end - at > 4 && std::from_chars(at, at + 4, unit, 16).ptr == at + 4);
  at += 4;
  return unit;
}

void Scanner::unescape() {
  if (const size_t index = kEscapeLetters.find(at[1]); index != kEscapeLetters.npos) {
    *unescaped_.extend<char>(1) = kEscaped[index];
    at += 2;
    return;
  }
  uint32_t point = code_unit();
  if (point >= 0xd800 && point < 0xe000) {
    const uint32_t low = code_unit() - 0xdc00;
    expect(point < 0xdc00 && low < 0x400);
    point = 0x10000 + ((point - 0xd800) << 10) + low;
  }
  const size_t size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
  uint8_t* const out = unescaped_.extend(size);
  for (size_t i = size - 1; i > 0; --i, point >>= 6) out[i] = uint8_t(0x80 | (point & 0x3f));
  out[0] = uint8_t(size == 1 ? point : 0xff00 >> size | point);
}

Number Scanner::number() {
  Number number;
  const char* next = at;
  const auto count_digits = [&] {
    const char* const first = next;
    uint64_t digits = number.digits;
    for (; is_digit(*next); ++next) digits = 10 * digits + uint64_t(*next - '0');
    number.digits = digits;
    expect(next > first);
    return next - first;
  };
  number.is_negative = *next == '-';
  next += number.is_negative;
  if (!is_digit(*next)) {
    const char* const start = at;
    expect(take("NaN") || take("Infinity") || take("-Infinity"));
    number.text = {start, at};
    number.is_finite = false;
    return number;
  }
  expect(next[0] != '0' || !is_digit(next[1]));
  number.whole_count = count_digits();
  if (*next == '.') {
    ++next;
    number.fraction_count = count_digits();
  }
  number.significant_count = number.whole_count + number.fraction_count;
  for (const char* zero = at + number.is_negative; zero < next && *zero <= '0'; ++zero)
    number.significant_count -= *zero == '0';
  if (*next == 'e' || *next == 'E') {
    const bool is_negative = *++next == '-';
    next += is_negative || *next == '+';
    expect(is_digit(*next));
    for (; is_digit(*next); ++next)
      number.exponent = std::min<int64_t>(10 * number.exponent + (*next - '0'), INT32_MAX);
    if (is_negative) number.exponent = -number.exponent;
    number.has_exponent = true;
  }
  number.text = {at, next};
  at = next;
  return number;
}

void Scanner::skip_value() {
  const char first = peek();
  if (first == '"') {
    string();
  } else if (first == '[') {
    items(']', [&] { skip_value(); });
  } else if (first == '{') {
    entries([&](std::string_view) { skip_value(); });
  } else if (!take("null") && !take("true") && !take("false")) {
    number();
  }
}

void Scanner::copy_value(Buffer& out) {
  const char* const start = at;
  skip_value();
  const char* const stop = at;
  for (at = start; at < stop;) {
    const char first = peek();
    if (first == '"') {
      append_quoted(out, string());
    } else if (first == 'N' || first == 'I' || (first == '-' && at[1] == 'I')) {
      append_quoted(out, number().text);
    } else {
      *out.extend<char>(1) = *at++;
    }
  }
}

// Keys whose hashes merely collide are irregular too, which changes no result.
void Scanner::expect_distinct_keys(size_t first) {
  size_t* const begin = key_hashes_.as<size_t>() + first / sizeof(size_t);
  size_t* const stop = key_hashes_.as<size_t>() + key_hashes_.size() / sizeof(size_t);
  key_hashes_.set_size(first);
  std::sort(begin, stop);
  expect(std::adjacent_find(begin, stop) == stop);
}

}  // namespace marquetry::json
