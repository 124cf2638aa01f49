// The syntax of one line of JSON, as ts/convert/json/parse.ts takes it.
#pragma once

#include <string>
#include <string_view>

#include "kernels/job.h"
#include "simd/simd.h"

namespace marquetry::json {

// Thrown for a line that is left to TypeScript, which has the rules for rare cases and the words for faults.
struct IrregularLine {};
// The same for all the lines of a job.
struct IrregularBlock {};

inline void expect(bool condition) {
  if (!condition) [[unlikely]] {
    throw IrregularLine{};
  }
}

struct Number {
  std::string_view text;
  // The digits before the exponent, modulo 2^64.
  uint64_t digits = 0;
  // Those of them after any zeros in front.
  int64_t significant_count = 0;
  int64_t whole_count = 0;
  int64_t fraction_count = 0;
  int64_t exponent = 0;
  bool is_negative = false;
  bool is_finite = true;
  bool has_exponent = false;
};

// The text ends with a line feed, which no token may hold, so every loop stops there.
class Scanner {
 public:
  explicit Scanner(Bytes text) : at(reinterpret_cast<const char*>(text.data())), end(at + text.size()) {}

  const char* at;
  const char* const end;

  MARQUETRY_INLINE char peek() {
    while (*at == ' ' || *at == '\t') ++at;
    return *at;
  }

  MARQUETRY_INLINE bool take(char wanted) {
    if (*at != wanted && peek() != wanted) return false;
    ++at;
    return true;
  }

  MARQUETRY_INLINE bool take(std::string_view wanted) {
    if (wanted.size() > size_t(end - at) || std::memcmp(at, wanted.data(), wanted.size()) != 0) return false;
    at += wanted.size();
    return true;
  }

  // As `take`, for a part of the text that lies before `at`. Keys are too short to repay a call of memcmp.
  MARQUETRY_INLINE bool take_again(std::string_view earlier) {
    if (earlier.size() + 8 > size_t(end - at)) return take(earlier);
    for (size_t i = 0;; i += 8) {
      const uint64_t difference = load<uint64_t>(at + i) ^ load<uint64_t>(earlier.data() + i);
      if (earlier.size() - i < 8) {
        if ((difference & low_bits(8 * (earlier.size() - i))) != 0) return false;
        at += earlier.size();
        return true;
      }
      if (difference != 0) return false;
    }
  }

  // Passes the bracket that opens an array or object, and calls `read_item` at each item.
  template <class ReadItem>
  MARQUETRY_INLINE void items(char closing, ReadItem read_item) {
    ++at;
    add_values(4);
    expect(++depth_ <= kMaxDepth);
    if (!take(closing)) {
      do {
        add_values(1);
        read_item();
      } while (take(','));
      expect(take(closing));
    }
    --depth_;
  }

  // For an object whose keys have no columns. `read_value` gets each key, which lasts until the next string is read.
  template <class ReadValue>
  MARQUETRY_INLINE void entries(ReadValue read_value) {
    const size_t first = key_hashes_.size();
    items('}', [&] {
      const std::string_view key = string();
      *key_hashes_.extend<size_t>(1) = std::hash<std::string_view>()(key);
      expect(take(':'));
      read_value(key);
    });
    expect_distinct_keys(first);
  }

  // The content, with its escapes undone. It lasts until the next call.
  std::string_view string();
  // Appends that content.
  void copy_string(Buffer& out);
  Number number();
  void skip_value();
  // Appends the next value without its spaces, and with strings as JSON.stringify spells them.
  void copy_value(Buffer& out);

  void start_line() { depth_ = 0; }

  // Counts towards the limit of one row, which thus holds for every row of a job that ends well.
  void add_values(size_t count) {
    if ((value_count_ += count) > kMaxValues) throw IrregularBlock{};
  }

 private:
  // As in ts/convert/json/limits.ts.
  static constexpr size_t kMaxDepth = 1000;
  static constexpr size_t kMaxValues = size_t{1} << 24;

  std::string_view plain_characters();
  void unescape();
  uint32_t code_unit();
  void expect_distinct_keys(size_t first);

  size_t depth_ = 0;
  size_t value_count_ = 0;
  Buffer unescaped_;
  Buffer key_hashes_;
};

inline void append(Buffer& out, std::string_view text) {
  out.append({reinterpret_cast<const uint8_t*>(text.data()), text.size()});
}

}  // namespace marquetry::json
