#include "text/csv.h"

#include <bitset>

#include "text/csv_rows.h"
#include "text/csv_values.h"

namespace marquetry {
namespace csv {
namespace {

// `Kind` and `Reading` of ts/convert/csv/contract.ts.
enum class Kind : uint32_t { kSkip, kList, kText, kBoolean, kInt32, kDate, kInt64, kDouble, kTimestamp };

struct Reading {
  Kind kind;
  uint32_t detail;

  size_t width() const { return kind == Kind::kBoolean ? 1 : kind < Kind::kInt64 ? 4 : 8; }

  bool read(Bytes text, Value& value) const {
    ValueReader reader(text);
    if (kind == Kind::kDouble) return reader.read_double(static_cast<uint8_t>(detail), value);
    if (kind == Kind::kTimestamp) return reader.read_timestamp(detail, value);
    if (kind == Kind::kDate) return reader.read_date(value);
    if (kind == Kind::kBoolean) return reader.read_boolean(value);
    return reader.read_integer(value) && (kind == Kind::kInt64 || value.bits == static_cast<int32_t>(value.bits));
  }
};

// All columns share one buffer, since a file may have many thousands.
class ColumnWriter {
 public:
  ColumnWriter(Bytes text, const Rows& rows, std::span<const Reading> readings)
      : text_(text), rows_(rows), readings_(readings) {}

  void write(Reply& reply) {
    values_.reserve(most_bytes());
    for (column_ = 0; column_ < readings_.size(); ++column_) {
      const Reading reading = readings_[column_];
      if (reading.kind == Kind::kText) write_text();
      if (reading.kind > Kind::kText) write_values(reading);
      for (size_t row = 0; reading.kind == Kind::kList && row < rows_.count; ++row) list(row);
      report(listed_.size() / 4);
    }
    for (Buffer* const buffer : {&values_, &listed_, &places_}) reply.buffer(std::move(*buffer));
  }

 private:
  Cell cell(size_t row) const { return rows_.cells.as<Cell>()[row * readings_.size() + column_]; }

  void report(size_t word) { *places_.extend<uint32_t>(1) = static_cast<uint32_t>(word); }

  size_t most_bytes() {
    size_t size = 0;
    for (column_ = 0; column_ < readings_.size(); ++column_) {
      const Reading reading = readings_[column_];
      if (reading.kind >= Kind::kText) size += 32 + bytes_for(rows_.count) + reading.width() * rows_.count;
      for (size_t row = 0; reading.kind == Kind::kText && row < rows_.count; ++row) {
        size += cell(row).end - cell(row).start;
      }
    }
    return size;
  }

  // Adds zeros at a multiple of 8, and reports where. Nothing moves, as `most_bytes` are reserved.
  uint8_t* section(size_t size) {
    const size_t gap = -values_.size() % 8;
    report(values_.size() + gap);
    return static_cast<uint8_t*>(std::memset(values_.extend(gap + size), 0, gap + size)) + gap;
  }

  void list(size_t row) {
    const auto [start, end] = cell(row);
    if (start == end) return;
    const uint32_t words[] = {static_cast<uint32_t>(row), start, end};
    std::memcpy(listed_.extend<uint32_t>(3), words, sizeof words);
  }

  void write_text() {
    constexpr size_t kShort = 32;
    uint8_t* const validity = section(bytes_for(rows_.count));
    auto* const offsets = reinterpret_cast<int32_t*>(section(4 * (rows_.count + 1)));
    uint8_t *const start = section(0), *out = start;
    size_t present_count = 0;
    for (size_t row = 0; row < rows_.count; ++row) {
      const Cell from = cell(row);
      const size_t size = from.end - from.start;
      if (size > 0 && text_[from.start] == '"') {
        out = unquote(text_, from, out);
      } else if (size <= kShort && from.start + kShort <= text_.size()) {
        // A Buffer has padding for the excess.
        out = static_cast<uint8_t*>(std::memcpy(out, text_.data() + from.start, kShort)) + size;
      } else {
        out = std::copy_n(text_.data() + from.start, size, out);
      }
      validity[row / 8] |= (size > 0) << row % 8;
      present_count += size > 0;
      offsets[row + 1] = static_cast<int32_t>(out - start);
    }
    values_.extend(out - start);
    report(present_count);
  }

  void write_values(Reading reading) {
    const size_t width = reading.width();
    uint8_t* const validity = section(bytes_for(rows_.count));
    uint8_t* const items = section(width * rows_.count);
    std::bitset<kShapeCount> shapes;
    size_t present_count = 0;
    for (size_t row = 0; row < rows_.count; ++row) {
      Value value{};
      if (!reading.read(content_of(text_, cell(row)), value)) {
        list(row);
        continue;
      }
      if (!shapes[value.shape]) {
        shapes[value.shape] = true;
        list(row);
      }
      if (width == 8) std::memcpy(items + 8 * row, &value.bits, 8);
      if (width == 4) std::memcpy(items + 4 * row, &value.bits, 4);
      if (width == 1) items[row] = static_cast<uint8_t>(value.bits);
      validity[row / 8] |= 1 << row % 8;
      ++present_count;
    }
    report(present_count);
  }

  const Bytes text_;
  const Rows& rows_;
  const std::span<const Reading> readings_;
  Buffer values_, listed_, places_;
  size_t column_ = 0;
};

}  // namespace
}  // namespace csv

void read_csv(Request& request, Reply& reply) {
  using namespace csv;
  const Bytes text = request.bytes();
  const auto readings = request.list([&] { return Reading{static_cast<Kind>(request.word()), request.word()}; });
  const Dialect dialect{request.bytes(),
                        request.flag(),
                        request.flag(),
                        readings.size(),
                        request.word(),
                        request.word(),
                        request.list([&] { return request.bytes(); })};
  const auto is_known = [](Reading each) {
    return each.kind < Kind::kTimestamp || (each.kind == Kind::kTimestamp && each.detail <= 9);
  };
  const auto is_reserved = [](uint8_t byte) { return byte == '\n' || byte == '\r' || byte == '"'; };
  require(text.size() <= INT32_MAX && !readings.empty() && std::ranges::all_of(readings, is_known) &&
              !dialect.delimiter.empty() && std::ranges::none_of(dialect.delimiter, is_reserved),
          Fault::kBadJob);
  Rows rows = split_rows(text, dialect);
  for (const size_t word : {static_cast<size_t>(rows.problem), rows.problem_cell_count, rows.line_count,
                            rows.dropped_count, rows.null_row_count}) {
    reply.word(word);
  }
  if (rows.problem != Problem::kNone) return;
  reply.buffer(std::move(rows.lines));
  ColumnWriter(text, rows, readings).write(reply);
}

}  // namespace marquetry
