#include "kernels/assembly.h"

namespace marquetry {
namespace {

// A shorter run of valid rows is cheaper as part of a block.
constexpr size_t kMinValidRun = 256;

}  // namespace

Assembler::Assembler(const DecodeJob& job, size_t expected_rows, size_t expected_slots, ValueBuilder& values)
    : selection_(job), values_(values) {
  require(job.nesting.size() <= UINT8_MAX, Fault::kBadJob);
  for (const Repetition repetition : job.nesting) {
    require(repetition == Repetition::kOptional || repetition == Repetition::kRepeated, Fault::kBadJob);
    slots_.emplace_back(repetition, list_definitions_.empty() ? expected_rows : expected_slots);
    if (repetition == Repetition::kRepeated) list_definitions_.push_back(max_definition());
  }
  defined_.resize(max_definition() + 1);
  // The last stays empty: no level is above the maximum.
  repeated_.resize(max_repetition() + 2);
}

void Assembler::append_valid_rows(size_t row_count) {
  for (SlotBuilder& slots : slots_) slots.append_valid(row_count);
  started_rows_ += row_count;
}

void Assembler::note_gap() {
  wants_open_row_ = false;
  open_list_count_ = max_repetition();
}

void Assembler::read_page(size_t level_count, LevelBytes repetition_bytes, LevelBytes definition_bytes,
                          SelectiveReader& reader) {
  LevelDecoder repetition(repetition_bytes, max_repetition());
  LevelDecoder definition(definition_bytes, max_definition());
  while (level_count > 0) {
    size_t count = read_valid_run(level_count, definition, reader);
    if (count == 0) {
      count = std::min(level_count, kBlockSize);
      fill_mask(defined_[0], count);
      repetition.read(count, repeated_);
      definition.read(count, defined_);
      check_repetition(count);
      append_block(count, reader);
    }
    level_count -= count;
  }
}

// The shortcut for rows that have no list and no null, and are all wanted or all unwanted. Returns how many it took.
size_t Assembler::read_valid_run(size_t level_count, LevelDecoder& definition, SelectiveReader& reader) {
  if (max_repetition() > 0) return 0;
  const size_t count = std::min({level_count, definition.peek_maximal(), kBlockSize});
  if (count < std::min(level_count, kMinValidRun)) return 0;
  const size_t wanted_count = count_wanted_rows(count);
  if (wanted_count == count) {
    reader.read(count);
    append_valid_rows(count);
  } else if (wanted_count == 0) {
    reader.skip(count);
    skip_rows(count);
  } else {
    return 0;
  }
  definition.skip_maximal(count);
  return count;
}

// A level that continues a list must be inside that list, and so must the level before it.
void Assembler::check_repetition(size_t count) {
  uint64_t strays = 0;
  size_t open_list_count = 0;
  for (size_t depth = 0; depth < max_repetition(); ++depth) {
    const BlockMask& inside = defined_[list_definitions_[depth]];
    uint64_t carry = depth < open_list_count_;
    for (size_t i = 0; i < words_for(count); ++i) {
      strays |= repeated_[depth + 1][i] & ~(inside[i] & (inside[i] << 1 | carry));
      carry = inside[i] >> 63;
    }
    open_list_count += inside[(count - 1) / 64] >> (count - 1) % 64 & 1;
  }
  require(strays == 0, Fault::kBadLevels);
  open_list_count_ = open_list_count;
}

// Marks the levels of wanted rows, returns how many they are, and counts the rows that start.
size_t Assembler::mark_wanted_levels(size_t count, BlockMask& wanted) {
  const size_t first_row = started_rows_;
  const size_t row_count = count - count_bits(repeated_[1], count);
  started_rows_ += row_count;
  if (max_repetition() == 0) {
    selection_.mark_wanted(first_row, count, wanted);
    return count_bits(wanted, count);
  }
  BlockMask wanted_rows;
  selection_.mark_wanted(first_row, row_count, wanted_rows);
  if (count_bits(wanted_rows, row_count) == (wants_open_row_ ? row_count : 0)) {
    wanted = wants_open_row_ ? defined_[0] : BlockMask{};
    return wants_open_row_ ? count : 0;
  }
  size_t row = 0;
  uint64_t current = uint64_t{0} - wants_open_row_;
  for (size_t i = 0; i < words_for(count); ++i) {
    uint64_t word = current;
    // Each row overwrites the word from its start upward.
    for (uint64_t starts = defined_[0][i] & ~repeated_[1][i]; starts != 0; starts &= starts - 1, ++row) {
      current = 0 - (wanted_rows[row / 64] >> row % 64 & 1);
      word ^= (word ^ current) & (starts | (0 - starts));
    }
    wanted[i] = word & defined_[0][i];
  }
  wants_open_row_ = current != 0;
  return count_bits(wanted, count);
}

void Assembler::append_block(size_t count, SelectiveReader& reader) {
  const BlockMask& has_value = defined_.back();
  BlockMask wanted, slot_starts, extracted;
  const size_t wanted_count = mark_wanted_levels(count, wanted);
  if (wanted_count == 0) return reader.skip(count_bits(has_value, count));

  for (size_t i = 0; i < words_for(count); ++i) slot_starts[i] = wanted[i] & ~repeated_[1][i];
  for (size_t entry = 0, depth = 0; entry < slots_.size(); ++entry) {
    const BlockMask& defined = defined_[entry + 1];
    if (slots_[entry].is_list()) {
      const BlockMask& deeper = repeated_[++depth + 1];
      for (size_t i = 0; i < words_for(count); ++i) extracted[i] = wanted[i] & defined[i] & ~deeper[i];
      slots_[entry].append_lists(slot_starts, extracted, count);
      std::copy_n(extracted.begin(), words_for(count), slot_starts.begin());
    } else {
      slots_[entry].append_validity(extracted, extract_bits(defined, slot_starts, count, extracted));
    }
  }

  size_t value_count = count_bits(has_value, count);
  if (wanted_count == count) {
    reader.read(value_count);
  } else {
    extract_bits(wanted, has_value, count, extracted);
    value_count = reader.read_marked(extracted, value_count);
  }
  if (count_bits(slot_starts, count) > value_count) {
    values_.spread(extracted, value_count, extract_bits(has_value, slot_starts, count, extracted));
  }
}

std::vector<DecodedLevel> Assembler::finish() && {
  std::vector<DecodedLevel> levels;
  for (SlotBuilder& slots : slots_) levels.push_back(std::move(slots).finish());
  return levels;
}

}  // namespace marquetry
