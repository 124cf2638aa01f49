// Cuts whole rows of CSV into cells, as ts/convert/csv/rows.ts does.
#pragma once

#include "kernels/bits.h"

namespace marquetry::csv {

// ts/convert/csv/contract.ts documents each field.
struct Dialect {
  Bytes delimiter;
  bool skips_spaces;
  bool quotes_every_cell;
  size_t column_count;
  size_t least_cell_count;
  uint32_t kept_empty_rows;
  std::vector<Bytes> null_values;
};

// With its quotes. A null has no bytes.
struct Cell {
  uint32_t start, end;
};

enum class Problem : uint32_t { kNone, kQuotes, kCellCount, kPadding };

struct Rows {
  // Row after row.
  Buffer cells;
  // For each row, the line ends before it.
  Buffer lines;
  size_t count = 0;
  size_t dropped_count = 0;
  size_t null_row_count = 0;
  // Before the row that has the problem, or else in all.
  size_t line_count = 0;
  Problem problem = Problem::kNone;
  size_t problem_cell_count = 0;
};

// What is within the quotes of a cell, where a quote still stands twice.
inline Bytes content_of(Bytes text, Cell cell) {
  const size_t quote = cell.start < cell.end && text[cell.start] == '"';
  return text.subspan(cell.start + quote, cell.end - cell.start - 2 * quote);
}

// Writes at most the size of the cell, and returns the end.
uint8_t* unquote(Bytes text, Cell cell, uint8_t* out);

Rows split_rows(Bytes text, const Dialect& dialect);

}  // namespace marquetry::csv
