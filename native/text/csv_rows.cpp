#include "text/csv_rows.h"

namespace marquetry::csv {
namespace {

// As in ts/convert/csv/contract.ts.
constexpr uint32_t kKeepSeparators = 1, kKeepAll = 2;
constexpr size_t kMaxPadding = size_t{1} << 24;

constexpr uint64_t kOnes = 0x0101010101010101;

// The lowest set bit is in the first byte of `word` that equals `byte`.
uint64_t matches(uint64_t word, uint8_t byte) {
  const uint64_t difference = word ^ kOnes * byte;
  return (difference - kOnes) & ~difference & kOnes << 7;
}

class Splitter {
 public:
  Splitter(Bytes text, const Dialect& dialect) : text_(text), dialect_(dialect) {}

  Rows split() {
    for (size_t at = 0; at < text_.size() && rows_.problem == Problem::kNone;) {
      const size_t start = at;
      Cell* const cells = reinterpret_cast<Cell*>(rows_.cells.reserve(dialect_.column_count * sizeof(Cell)));
      at = read_row(at, cells);
      if (rows_.problem == Problem::kNone) take_row(cells, at - start);
      if (rows_.problem != Problem::kNone) break;
      at += byte(at) == '\r' && byte(at + 1) == '\n' ? 2 : 1;
      rows_.line_count = ++line_;
    }
    return std::move(rows_);
  }

 private:
  // The text ends as a line does.
  uint8_t byte(size_t at) const { return at < text_.size() ? text_[at] : '\n'; }
  bool ends_line(size_t at) const { return byte(at) == '\n' || byte(at) == '\r'; }

  bool is_delimiter(size_t at) const {
    const Bytes delimiter = dialect_.delimiter;
    for (size_t i = 0; i < delimiter.size(); ++i) {
      if (byte(at + i) != delimiter[i]) return false;
    }
    return true;
  }

  // The first line end or `wanted` from `at` on.
  size_t find(size_t at, uint8_t wanted) const {
    for (; at + 8 <= text_.size(); at += 8) {
      const auto word = load<uint64_t>(text_.data() + at);
      const uint64_t found = matches(word, wanted) | matches(word, '\n') | matches(word, '\r');
      if (found != 0) return at + std::countr_zero(found) / 8;
    }
    while (byte(at) != wanted && !ends_line(at)) ++at;
    return at;
  }

  size_t end_of_quotes(size_t at) {
    while ((at = find(at + 1, '"')) < text_.size()) {
      if (text_[at] != '"') {
        line_ += text_[at] == '\n' || byte(at + 1) != '\n';
      } else if (byte(++at) != '"') {
        return at;
      }
    }
    rows_.problem = Problem::kQuotes;
    return at;
  }

  bool is_blank(Cell cell) const {
    return std::ranges::all_of(content_of(text_, cell), [](uint8_t byte) { return byte == ' ' || byte == '\t'; });
  }

  // Returns where its line ends.
  size_t read_row(size_t at, Cell* cells) {
    has_extra_value_ = false;
    for (cell_count_ = 0;; at += dialect_.delimiter.size()) {
      while (dialect_.skips_spaces && byte(at) == ' ') ++at;
      Cell cell{static_cast<uint32_t>(at), 0};
      if (byte(at) == '"') {
        cell.end = static_cast<uint32_t>(at = end_of_quotes(at));
        while (byte(at) == ' ' && !is_delimiter(at)) ++at;
        if (!ends_line(at) && !is_delimiter(at)) rows_.problem = Problem::kQuotes;
        if (rows_.problem != Problem::kNone) return at;
      } else {
        at = find(at, dialect_.delimiter[0]);
        while (dialect_.delimiter.size() > 1 && !ends_line(at) && !is_delimiter(at)) {
          at = find(at + 1, dialect_.delimiter[0]);
        }
        cell.end = static_cast<uint32_t>(at);
      }
      if (cell_count_ < dialect_.column_count) {
        cells[cell_count_] = cell;
      } else {
        has_extra_value_ |= !is_blank(cell);
      }
      ++cell_count_;
      if (ends_line(at)) return at;
    }
  }

  bool is_null(Cell cell) {
    if (dialect_.quotes_every_cell && content_of(text_, cell).empty()) return true;
    if (dialect_.null_values.empty()) return false;
    uint8_t* const start = scratch_.reserve(cell.end - cell.start);
    const Bytes value(start, unquote(text_, cell, start));
    return std::ranges::any_of(dialect_.null_values, [&](Bytes word) { return std::ranges::equal(word, value); });
  }

  void take_row(Cell* cells, size_t byte_size) {
    const size_t width = dialect_.column_count, count = std::min(cell_count_, width);
    const auto is_empty = [&](Cell cell) {
      return (dialect_.quotes_every_cell || byte(cell.start) != '"') && is_blank(cell);
    };
    if (!has_extra_value_ && std::all_of(cells, cells + count, is_empty)) {
      const bool is_separators = cell_count_ == width && byte_size == (width - 1) * dialect_.delimiter.size();
      if (dialect_.kept_empty_rows < (is_separators ? kKeepSeparators : kKeepAll)) {
        ++rows_.dropped_count;
        return;
      }
      ++rows_.null_row_count;
    } else if (has_extra_value_ || count < dialect_.least_cell_count) {
      rows_.problem = Problem::kCellCount;
      rows_.problem_cell_count = cell_count_;
      return;
    }
    if ((padding_ += width - count) > kMaxPadding) rows_.problem = Problem::kPadding;
    std::fill(cells + count, cells + width, Cell{});
    if (dialect_.quotes_every_cell || !dialect_.null_values.empty()) {
      std::replace_if(
          cells, cells + count, [&](Cell cell) { return is_null(cell); }, Cell{});
    }
    rows_.cells.extend<Cell>(width);
    *rows_.lines.extend<uint32_t>(1) = static_cast<uint32_t>(rows_.line_count);
    ++rows_.count;
  }

  const Bytes text_;
  const Dialect& dialect_;
  Rows rows_;
  Buffer scratch_;
  size_t line_ = 0, padding_ = 0;
  // Of the last row that was read.
  size_t cell_count_ = 0;
  bool has_extra_value_ = false;
};

}  // namespace

uint8_t* unquote(Bytes text, Cell cell, uint8_t* out) {
  const Bytes content = content_of(text, cell);
  const bool is_quoted = content.size() < cell.end - cell.start;
  for (size_t i = 0; i < content.size(); i += is_quoted && content[i] == '"' ? 2 : 1) *out++ = content[i];
  return out;
}

Rows split_rows(Bytes text, const Dialect& dialect) { return Splitter(text, dialect).split(); }

}  // namespace marquetry::csv
