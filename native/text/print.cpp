#include "text/print.h"

#include <cmath>
#include <cstring>
#include <string_view>

#include "text/formula_guard.h"
#include "text/print_scalars.h"

// Left to itself, the compiler unrolls the recursion over nested values, which triples the size of the code.
#ifdef _MSC_VER
#define OUT_OF_LINE __declspec(noinline)
#else
#define OUT_OF_LINE __attribute__((noinline))
#endif

namespace marquetry::print {
namespace {

enum class Kind : uint32_t {
  kNull,
  kStruct,
  kList,
  kMap,
  kText,
  kSpelt,
  kBytes,
  kBoolean,
  kSigned,
  kUnsigned,
  kFloat,
  kDecimal,
  kBigDecimal,
  kDate,
  kTime,
  kTimestamp,
  kInstant,
  kInt96,
  kUuid,
};

constexpr size_t kMaxDepth = 256;
constexpr size_t kMaxOutputSize = size_t{1} << 30;
constexpr uint64_t kOnes = 0x0101010101010101;

// Thrown at a value that is too rare to be spelt in two languages.
struct Declined {};

// Text that is written many times, as a range of `Printer::phrases_`.
struct Phrase {
  uint32_t start = 0, size = 0;
};

struct Column {
  Kind kind;
  bool is_json;
  size_t count, detail, width, index_width, first_bit;
  Bytes validity, values, offsets, indices;
  // What its parent writes first, which for the items of a list is once for all; and what ends a struct or a list.
  Phrase before, after;
  std::vector<Column> children;
  // The entries of the dictionary that have been spelt. Empty unless entries are likely to repeat.
  std::vector<Phrase> entries;

  bool bit(Bytes bitmap, size_t slot) const { return bitmap[(first_bit + slot) / 8] >> (first_bit + slot) % 8 & 1; }
  bool is_null(size_t slot) const { return kind == Kind::kNull || (!validity.empty() && !bit(validity, slot)); }

  size_t position(size_t slot) const {
    if (index_width == 0) return slot;
    const uint8_t* const at = indices.data() + slot * index_width;
    return index_width == 1 ? *at : index_width == 2 ? load<uint16_t>(at) : load<uint32_t>(at);
  }

  std::pair<size_t, size_t> range(size_t position, size_t limit) const {
    require(position + 1 < offsets.size() / 4, Fault::kBadJob);
    const uint32_t first = load<uint32_t>(offsets.data());
    const uint32_t start = load<uint32_t>(&offsets[4 * position]) - first;
    const uint32_t end = load<uint32_t>(&offsets[4 * position + 4]) - first;
    require(start <= end && end <= limit, Fault::kBadJob);
    return {start, end};
  }

  Bytes item(size_t position) const {
    if (offsets.empty()) return values.subspan(position * width, width);
    const auto [start, end] = range(position, values.size());
    return values.subspan(start, end - start);
  }

  // What the accessors above and the printer take for granted.
  bool is_sound() const {
    const size_t bitmap_size = bytes_for(first_bit + count);
    if ((!validity.empty() && validity.size() < bitmap_size) || values.size() < count * width) return false;
    if (index_width > 0 && (index_width > 4 || index_width == 3 || offsets.empty())) return false;
    if (indices.size() < count * index_width || (width > 0 && !offsets.empty())) return false;
    if (kind == Kind::kStruct) return std::ranges::all_of(children, [&](auto& child) { return child.count == count; });
    if (kind == Kind::kList || kind == Kind::kMap) {
      return children.size() == 1 &&
             (kind == Kind::kList || (children[0].kind == Kind::kStruct && !children[0].children.empty()));
    }
    if (kind == Kind::kBoolean) return values.size() >= bitmap_size && index_width == 0;
    if (kind == Kind::kDate) return width == 4;
    if (kind == Kind::kInt96 || kind == Kind::kUuid) return true;
    if (kind >= Kind::kTime && detail != 3 && detail != 6 && detail != 9) return false;
    if (kind < Kind::kSigned) return true;
    return kind < Kind::kUuid && detail <= kMaxScale &&
           (kind == Kind::kBigDecimal || (std::has_single_bit(width) && width <= 8));
  }
};

uint64_t unsigned_of(Bytes item) {
  if (item.size() == 8) return load<uint64_t>(item.data());
  return item.size() == 4 ? load<uint32_t>(item.data()) : item.size() == 2 ? load<uint16_t>(item.data()) : item[0];
}

int64_t signed_of(Bytes item) {
  const size_t spare_bits = 64 - 8 * item.size();
  return static_cast<int64_t>(unsigned_of(item) << spare_bits) >> spare_bits;
}

double double_of(Bytes item) {
  if (item.size() == 8) return load<double>(item.data());
  if (item.size() == 4) return load<float>(item.data());
  const int half = static_cast<int>(unsigned_of(item)), exponent = half >> 10 & 31, fraction = half & 1023;
  const double finite = std::ldexp(fraction + (exponent > 0) * 1024, std::max(exponent, 1) - 25);
  const double size = exponent < 31 ? finite : fraction > 0 ? NAN : INFINITY;
  return half >> 15 ? -size : size;
}

// Each sets the top bit of the first of eight bytes that is as the name says, and of none before it.
uint64_t any_below(uint64_t bytes, uint8_t bound) { return (bytes - kOnes * bound) & ~bytes; }
uint64_t any_equal(uint64_t bytes, uint8_t byte) { return any_below(bytes ^ kOnes * byte, 1); }

uint8_t* write_word(uint8_t* at, std::string_view word) { return std::ranges::copy(word, at).out; }

uint8_t* write_hex(uint8_t* at, Bytes bytes) {
  for (const uint8_t byte : bytes) {
    *at++ = "0123456789abcdef"[byte >> 4];
    *at++ = "0123456789abcdef"[byte & 15];
  }
  return at;
}

// CONTROLS of ts/support/escape.ts.
bool is_control(uint32_t code) {
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x61c || code == 0x200e || code == 0x200f ||
         (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

// Its functions write at `at` and return the end of their text, which may have moved to a larger buffer.
class Printer {
 public:
  explicit Printer(Request& request)
      : size_goal_(std::min<size_t>(request.word(), kMaxOutputSize / 2)),
        delimiter_(static_cast<uint8_t>(request.word())),
        has_guards_(request.flag()),
        rows_(read_column(request, 0)) {
    require(rows_.kind == Kind::kStruct, Fault::kBadJob);
  }

  void run(Reply& reply) {
    uint8_t* at = grow(out_.data(), size_goal_ + size_goal_ / 8 + kMaxScalarSize);
    size_t row = 0, size = 0, guard_count = 0;
    bool is_declined = false;
    try {
      for (; row < rows_.count && size < size_goal_; ++row) {
        at = write_struct(at, rows_, row);
        size = at - out_.data();
        guard_count = guard_count_;
      }
    } catch (Declined) {
      is_declined = true;
    }
    out_.set_size(size);
    for (const size_t word : {row, guard_count, size_t{is_declined}}) reply.word(word);
    reply.buffer(std::move(out_));
  }

 private:
  [[gnu::cold]] Column read_column(Request& from, size_t depth) {
    require(depth < kMaxDepth, Fault::kBadJob);
    Column column{};
    column.kind = static_cast<Kind>(from.word());
    column.is_json = delimiter_ == 0 || depth > 1;
    for (size_t* word : {&column.count, &column.detail, &column.width, &column.index_width, &column.first_bit}) {
      *word = from.word();
    }
    for (Bytes* bytes : {&column.validity, &column.values, &column.offsets, &column.indices}) *bytes = from.bytes();
    for (Phrase* phrase : {&column.before, &column.after}) *phrase = keep(from.bytes());
    column.children = from.list([&] { return read_column(from, depth + 1); });
    require(column.is_sound(), Fault::kBadJob);
    const size_t entry_count = column.offsets.size() / 4;
    if (column.index_width > 0 && entry_count <= column.count) column.entries.resize(entry_count);
    return column;
  }

  OUT_OF_LINE Phrase keep(Bytes text) {
    phrases_.append(text);
    return {static_cast<uint32_t>(phrases_.size() - text.size()), static_cast<uint32_t>(text.size())};
  }

  OUT_OF_LINE uint8_t* grow(uint8_t* at, size_t size) {
    out_.set_size(at - out_.data());
    require(out_.size() + size <= kMaxOutputSize, Fault::kTooLarge);
    at = out_.reserve(size);
    end_ = out_.data() + std::min(out_.capacity(), kMaxOutputSize);
    return at;
  }

  uint8_t* room(uint8_t* at, size_t size) { return size <= static_cast<size_t>(end_ - at) ? at : grow(at, size); }

  // Leaves room for a scalar.
  OUT_OF_LINE uint8_t* write_bytes(uint8_t* at, Bytes bytes) {
    return std::ranges::copy(bytes, room(at, bytes.size() + kMaxScalarSize)).out;
  }

  // Leaves room for a scalar.
  uint8_t* write_phrase(uint8_t* at, Phrase phrase) {
    constexpr size_t kShort = 32;
    static_assert(kShort <= Buffer::kPadding);
    if (phrase.size > kShort) return write_bytes(at, {phrases_.data() + phrase.start, phrase.size});
    at = room(at, kShort + kMaxScalarSize);
    std::memcpy(at, phrases_.data() + phrase.start, kShort);
    return at + phrase.size;
  }

  OUT_OF_LINE uint8_t* write_struct(uint8_t* at, Column& column, size_t slot) {
    for (Column& child : column.children) at = write_slot(write_phrase(at, child.before), child, slot);
    return write_phrase(at, column.after);
  }

  // There is room for a scalar.
  uint8_t* write_slot(uint8_t* at, Column& column, size_t slot) {
    if (column.is_null(slot)) return column.is_json ? write_word(at, "null") : at;
    if (column.kind <= Kind::kMap) return write_nested(at, column, slot);
    const size_t position = column.position(slot);
    if (position >= column.entries.size()) return write_item(at, column, position);
    Phrase& entry = column.entries[position];
    if (entry.size > 0) return write_phrase(at, entry);
    const size_t start = at - out_.data(), guard_count = guard_count_;
    at = write_item(at, column, position);
    // An entry with a guard is spelt anew each time, so that each is counted.
    if (guard_count == guard_count_) entry = keep({out_.data() + start, at});
    return at;
  }

  OUT_OF_LINE uint8_t* write_nested(uint8_t* at, Column& column, size_t slot) {
    const size_t start = at - out_.data();
    if (column.kind == Kind::kStruct) {
      at = write_struct(at, column, slot);
    } else {
      Column& child = column.children[0];
      const auto [first, end] = column.range(slot, child.count);
      if (column.kind == Kind::kMap) check_keys(child.children[0], first, end);
      at = write_phrase(at, child.before);
      for (size_t i = first; i < end; ++i) {
        at = room(at, 1 + kMaxScalarSize);
        if (i > first) *at++ = ',';
        at = write_slot(at, child, i);
      }
      at = write_phrase(at, column.after);
    }
    return column.is_json ? at : quote_cell(at, start);
  }

  // A JavaScript Map merges equal keys, and a null key changes the form of the whole map.
  void check_keys(const Column& column, size_t first, size_t end) {
    keys_.clear();
    for (size_t slot = first; slot < end; ++slot) {
      if (column.is_null(slot)) throw Declined{};
      const Bytes key = column.item(column.position(slot));
      keys_.emplace_back(reinterpret_cast<const char*>(key.data()), key.size());
    }
    std::ranges::make_heap(keys_);
    std::ranges::sort_heap(keys_);
    if (std::ranges::adjacent_find(keys_) != keys_.end()) throw Declined{};
  }

  OUT_OF_LINE uint8_t* write_item(uint8_t* at, const Column& column, size_t position) {
    if (column.kind == Kind::kBoolean) {
      return column.bit(column.values, position) ? write_word(at, "true") : write_word(at, "false");
    }
    const Bytes item = column.item(position);
    switch (column.kind) {
      case Kind::kText:
        return column.is_json ? write_json_text(at, item) : write_csv_text(at, item);
      case Kind::kSpelt:
        return write_bytes(at, item);
      case Kind::kSigned:
        return write_signed(at, signed_of(item));
      case Kind::kUnsigned:
        return write_unsigned(at, unsigned_of(item));
      case Kind::kFloat:
        if (const double value = double_of(item); std::isfinite(value)) return write_double(at, value);
        [[fallthrough]];
      default:
        *at = '"';
        at = write_plain_text(at + column.is_json, column, item);
        *at = '"';
        return at + column.is_json;
    }
  }

  // What JSON holds as a string, but never has to escape.
  uint8_t* write_plain_text(uint8_t* at, const Column& column, Bytes item) {
    switch (column.kind) {
      case Kind::kFloat:
        return write_word(at, std::isnan(double_of(item)) ? "NaN" : double_of(item) < 0 ? "-Infinity" : "Infinity");
      case Kind::kDecimal:
        return write_decimal(at, signed_of(item), column.detail);
      case Kind::kBigDecimal:
        if (item.size() > kMaxDecimalBytes) throw Declined{};
        return write_decimal(at, item, column.detail);
      case Kind::kDate:
        return write_date(at, signed_of(item));
      case Kind::kTime:
        if (signed_of(item) < 0) throw Declined{};
        return write_time(at, unsigned_of(item), column.detail);
      case Kind::kTimestamp:
      case Kind::kInstant:
        at = write_timestamp(at, 0, signed_of(item), column.detail);
        *at = 'Z';
        return at + (column.kind == Kind::kInstant);
      case Kind::kInt96:
        require(item.size() == 12, Fault::kBadJob);
        return write_timestamp(at, signed_of(item.last(4)) - 2'440'588, signed_of(item.first(8)), 9);
      case Kind::kUuid:
        require(item.size() == 16, Fault::kBadJob);
        for (size_t i = 0; i < 16; i += 2) {
          if (i >= 4 && i <= 10) *at++ = '-';
          at = write_hex(at, item.subspan(i, 2));
        }
        return at;
      default:
        return write_hex(write_word(room(at, 2 * item.size() + 3), "0x"), item);
    }
  }

  uint8_t* write_json_text(uint8_t* at, Bytes text) {
    *at++ = '"';
    size_t written = 0;
    for (size_t next = 0; next < text.size();) {
      if (next + 8 <= text.size()) {
        const uint64_t bytes = load<uint64_t>(&text[next]);
        const uint64_t marks = any_below(bytes, ' ') | any_equal(bytes, '"') | any_equal(bytes, '\\') | (bytes + kOnes);
        const size_t plain_count = std::countr_zero((marks | bytes) & kOnes << 7) / 8;
        next += plain_count;
        if (plain_count == 8) continue;
      }
      const size_t start = next;
      const uint32_t code = next_code_point(text, next);
      if (code != '"' && code != '\\' && !is_control(code)) continue;
      at = write_escape(write_bytes(at, text.subspan(written, start - written)), code);
      written = next;
    }
    at = write_bytes(at, text.subspan(written));
    *at = '"';
    return at + 1;
  }

  static uint8_t* write_escape(uint8_t* at, uint32_t code) {
    *at++ = '\\';
    const bool has_letter = code >= '\b' && code <= '\r' && code != '\v';
    *at++ = static_cast<uint8_t>(has_letter ? "btnvfr"[code - '\b'] : is_control(code) ? 'u' : code);
    const uint8_t bytes[] = {static_cast<uint8_t>(code >> 8), static_cast<uint8_t>(code)};
    return at[-1] == 'u' ? write_hex(at, bytes) : at;
  }

  uint8_t* write_csv_text(uint8_t* at, Bytes text) {
    const size_t start = at - out_.data();
    if (has_guards_ && needs_guard(text)) {
      *at++ = '\'';
      ++guard_count_;
    }
    return quote_cell(write_bytes(at, text), start);
  }

  // NEEDS_QUOTES of ts/display/csv.ts. Reads up to 7 bytes past the end, which a Buffer allows.
  bool needs_quotes(const uint8_t* cell, const uint8_t* end) const {
    if (cell == end || *cell == ' ' || end[-1] == ' ') return true;
    while (cell < end) {
      const uint64_t bytes = load<uint64_t>(cell);
      const uint64_t marks = any_below(bytes, ' ') | any_equal(bytes, '"') | any_equal(bytes, ',') |
                             any_equal(bytes, ';') | any_equal(bytes, delimiter_);
      const size_t plain_count = std::countr_zero(marks & kOnes << 7) / 8;
      cell += plain_count;
      if (plain_count == 8 || cell >= end) continue;
      const uint8_t byte = *cell++;
      if (byte >= ' ' || byte == '\t' || byte == '\r' || byte == '\n' || byte == delimiter_) return true;
    }
    return false;
  }

  // Of the cell that runs from `start` in the output to `at`.
  OUT_OF_LINE uint8_t* quote_cell(uint8_t* at, size_t start) {
    if (!needs_quotes(out_.data() + start, at)) return at;
    const size_t added = 2 + std::count(out_.data() + start, at, '"');
    at = room(at, added);
    uint8_t* to = at + added;
    *--to = '"';
    for (const uint8_t *from = at, *cell = out_.data() + start; from > cell;) {
      if ((*--to = *--from) == '"') *--to = '"';
    }
    *--to = '"';
    return at + added;
  }

  Buffer phrases_, out_;
  uint8_t* end_ = nullptr;
  std::vector<std::string_view> keys_;
  size_t guard_count_ = 0;
  const size_t size_goal_;
  // 0 for JSON.
  const uint8_t delimiter_;
  const bool has_guards_;
  Column rows_;
};

}  // namespace
}  // namespace marquetry::print

void marquetry::print_rows(Request& request, Reply& reply) { print::Printer(request).run(reply); }
