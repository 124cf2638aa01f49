// Whole jobs on random columns, against a model that takes one level at a time.
#include "kernels/chunk.h"

#include <array>

#include "kernels/crc32.h"
#include "test/encoders.h"

namespace marquetry::test {
namespace {

constexpr size_t kEntryCounts[] = {1, 5, 256, 257, 3000};

struct Level {
  uint32_t repetition, definition;
  // Which of the column's entries is the value, if there is one.
  uint32_t entry;
  size_t row;
};

struct Column {
  bool is_text = random_below(2) == 0;
  std::vector<Repetition> nesting;
  std::vector<ByteVector> entries;
  std::vector<Level> levels;
  size_t row_count = random_below(4000);
  size_t null_odds = size_t{2} << 4 * random_below(4);
  // On both sides of the length up to which a value is copied as whole vectors.
  size_t max_length = random_below(2) == 0 ? 40 : 100;
  uint32_t list_count = 0;

  Column() {
    for (size_t depth = random_below(4); depth > 0; --depth) {
      nesting.push_back(random_below(3) == 0 ? Repetition::kRepeated : Repetition::kOptional);
      list_count += nesting.back() == Repetition::kRepeated;
    }
    for (size_t count = kEntryCounts[random_below(5)]; count > 0; --count) {
      entries.push_back(random_bytes(is_text ? random_below(max_length) : 8));
    }
    for (size_t row = 0; row < row_count; ++row) add_field(row, 0, 0, 0);
  }

  void add_field(size_t row, uint32_t definition, uint32_t repetition, uint32_t depth) {
    if (definition == nesting.size() || random_below(null_odds) == 0) {
      return levels.push_back({repetition, definition, static_cast<uint32_t>(random_below(entries.size())), row});
    }
    const bool is_list = nesting[definition] == Repetition::kRepeated;
    add_field(row, definition + 1, repetition, depth + is_list);
    while (is_list && random_below(2) == 0) add_field(row, definition + 1, depth + 1, depth + 1);
  }

  ByteVector encode(Encoding encoding, const std::vector<uint32_t>& indices) const {
    ByteVector out, contents;
    if (encoding == Encoding::kRleDictionary) {
      out = {static_cast<uint8_t>(std::bit_width(entries.size()) + random_below(21))};
      put_bytes(out, encode_hybrid(indices, out[0]));
      return out;
    }
    std::vector<uint64_t> numbers;
    for (const uint32_t index : indices) {
      const ByteVector& value = entries[index];
      if (is_text && encoding == Encoding::kPlain) put_little_endian(contents, value.size(), 4);
      put_bytes(contents, value);
      numbers.push_back(is_text ? value.size() : load<uint64_t>(value.data()));
    }
    if (encoding == Encoding::kPlain) return contents;
    out = encode_delta(numbers);
    if (is_text) put_bytes(out, contents);
    return out;
  }
};

// A column as pages, and a job that asks for some of its rows.
class Fixture {
 public:
  const Column column;
  ByteVector input;
  std::vector<Page> pages;
  DecodeJob job;

  Fixture() : selection_(random_bytes(column.row_count / 8 + 1)) {
    std::vector<uint32_t> all(column.entries.size());
    for (uint32_t i = 0; i < all.size(); ++i) all[i] = i;
    add_page(PageType::kDictionaryPage, Encoding::kPlain, all.size(), column.encode(Encoding::kPlain, all));
    for (std::span<const Level> rest = column.levels; !rest.empty();) {
      const size_t count = std::min(rest.size(), 1 + random_below(6000));
      add_data_page(rest.first(count));
      rest = rest.subspan(count);
    }
    input.shrink_to_fit();
    job.inputs = {input};
    job.pages = pages;
    job.codec = Codec::kSnappy;
    job.physical_type = column.is_text ? PhysicalType::kByteArray : PhysicalType::kInt64;
    job.nesting = column.nesting;
    job.skip_rows = random_below(2) * random_below(column.row_count + 1);
    job.row_count = random_below(2) == 0 ? column.row_count : random_below(column.row_count + 1);
    if (random_below(2) == 0) {
      for (uint8_t& byte : selection_) byte *= random_below(40) == 0;
    }
    if (random_below(2) == 0) job.selection = selection_;
  }

  bool wants(size_t row) const {
    const size_t i = row - job.skip_rows;
    return i < job.row_count && (!job.selection || (selection_[i / 8] >> i % 8 & 1) != 0);
  }

 private:
  void add_data_page(std::span<const Level> levels) {
    std::vector<uint32_t> repetition, definition, indices;
    for (const Level& level : levels) {
      repetition.push_back(level.repetition);
      definition.push_back(level.definition);
      if (level.definition == column.nesting.size()) indices.push_back(level.entry);
    }
    ByteVector body;
    const auto put_levels = [&](const std::vector<uint32_t>& values, size_t max_level) {
      if (max_level == 0) return;
      const ByteVector runs = encode_hybrid(values, static_cast<unsigned>(std::bit_width(max_level)));
      put_little_endian(body, runs.size(), 4);
      put_bytes(body, runs);
    };
    put_levels(repetition, column.list_count);
    put_levels(definition, column.nesting.size());
    const Encoding delta = column.is_text ? Encoding::kDeltaLengthByteArray : Encoding::kDeltaBinaryPacked;
    const Encoding encoding = std::array{Encoding::kRleDictionary, Encoding::kPlain, delta}[random_below(3)];
    put_bytes(body, column.encode(encoding, indices));
    add_page(PageType::kDataPage, encoding, levels.size(), body);
  }

  void add_page(PageType type, Encoding encoding, size_t level_count, const ByteVector& body) {
    const size_t start = input.size(), cut = random_below(2) * random_below(body.size() + 1);
    put_varint(input, body.size());
    put_snappy_literal(input, Bytes(body).first(cut));
    put_snappy_literal(input, Bytes(body).subspan(cut));
    const auto word = [](auto value) { return static_cast<uint32_t>(value); };
    pages.push_back({type, encoding, 0, word(start), word(input.size() - start), word(body.size()), word(level_count),
                     0, 0, crc32(Bytes(input).subspan(start)), word(PageFlag::kCompressed) | word(PageFlag::kHasCrc)});
  }

  ByteVector selection_;
};

bool holds(const std::optional<Buffer>& buffer, const ByteVector& expected) {
  return buffer && std::ranges::equal(buffer->span(), expected);
}

// Checks the slots of each entry of the nesting, and returns the levels that are the leaf's slots.
std::vector<Level> check_levels(const Fixture& fixture, const DecodedRun& run) {
  std::vector<Level> levels = fixture.column.levels;
  std::erase_if(levels, [&](const Level& level) { return !fixture.wants(level.row); });
  uint32_t depth = 0;
  for (size_t entry = 0; entry < fixture.column.nesting.size(); ++entry) {
    std::vector<uint32_t> valid;
    ByteVector offsets;
    size_t element_count = 0;
    for (const Level& level : levels) {
      if (level.repetition <= depth) {
        valid.push_back(level.definition > entry);
        put_little_endian(offsets, element_count, 4);
      }
      element_count += level.repetition <= depth + 1 && level.definition > entry;
    }
    put_little_endian(offsets, element_count, 4);
    const DecodedLevel& actual = run.levels.at(entry);
    expect(actual.slot_count == valid.size(), "slot count");
    if (fixture.column.nesting[entry] == Repetition::kRepeated) {
      expect(holds(actual.offsets, offsets), "list offsets");
      std::erase_if(levels, [&](const Level& level) { return level.definition <= entry; });
      ++depth;
    } else {
      expect(actual.null_count == static_cast<size_t>(std::ranges::count(valid, 0u)), "null count");
      expect(actual.null_count == 0 ? !actual.validity : holds(actual.validity, pack_bits<uint32_t>(valid, 1)),
             "validity");
    }
  }
  return levels;
}

void check_values(const Column& column, const std::vector<Level>& slots, const DecodedRun& run) {
  ByteVector bytes, offsets(4), indices;
  const auto add = [&](const ByteVector& value) {
    put_bytes(bytes, value);
    put_little_endian(offsets, bytes.size(), 4);
  };
  for (const Level& slot : slots) {
    const bool is_null = slot.definition < column.nesting.size();
    put_little_endian(indices, is_null ? 0 : slot.entry, column.entries.size() > 256 ? 2 : 1);
    if (!run.indices) add(is_null ? ByteVector(column.is_text ? 0 : 8) : column.entries[slot.entry]);
  }
  if (run.indices) {
    expect(holds(run.indices, indices), "indices");
    for (const ByteVector& entry : column.entries) add(entry);
  }
  expect(run.values && std::ranges::equal(run.values->bytes.span(), bytes), "values");
  expect(column.is_text ? holds(run.values->offsets, offsets) : !run.values->offsets, "value offsets");
}

const Test whole_jobs("jobs of any nesting, encoding and selection", [] {
  for (int round = 0; round < 300; ++round) {
    const Fixture fixture;
    const DecodedRun run = decode_run(fixture.job);
    expect(run.started_rows == fixture.column.row_count, "started rows");
    check_values(fixture.column, check_levels(fixture, run), run);
  }
});

const Test damaged_jobs("damaged jobs", [] {
  for (int round = 0; round < 100; ++round) {
    Fixture fixture;
    const auto decode = [&] { return fault_of([&] { decode_run(fixture.job); }); };
    fixture.input[random_below(fixture.input.size())] ^= 1;
    expect(decode() == Fault::kCrcMismatch, "a changed bit fails its CRC");
    for (Page& page : fixture.pages) page.flags = static_cast<uint32_t>(PageFlag::kCompressed);
    for (int change = 0; change < 20; ++change) {
      const Page& page = fixture.pages[random_below(fixture.pages.size())];
      uint8_t& byte = fixture.input[page.byte_offset + random_below(std::min(page.stored_size, 8u << change))];
      const uint8_t original = std::exchange(byte, random_bytes(1)[0]);
      const std::optional<Fault> fault = decode();
      expect(fault != Fault::kBadJob && fault != Fault::kOutOfMemory, "damage is read, or blamed on the page");
      byte = original;
    }
  }
});

}  // namespace
}  // namespace marquetry::test
