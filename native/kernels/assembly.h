// Turns the levels of a column's pages into slots at every depth, and puts the wanted values in theirs.
// A block of levels is a few bitmaps, so each step handles 64 levels at once.
#pragma once

#include "kernels/levels.h"
#include "kernels/selection.h"
#include "kernels/slots.h"

namespace marquetry {

class Assembler {
 public:
  // The expected counts are hints for the size of buffers.
  Assembler(const DecodeJob& job, size_t expected_rows, size_t expected_slots, ValueBuilder& values);

  unsigned max_definition() const { return static_cast<unsigned>(slots_.size()); }
  unsigned max_repetition() const { return static_cast<unsigned>(list_definitions_.size()); }
  size_t started_rows() const { return started_rows_; }

  // Without lists each level is a row, so these need no look at a page's levels.
  size_t count_wanted_rows(size_t row_count) const { return selection_.count_wanted(started_rows_, row_count); }
  void skip_rows(size_t row_count) { started_rows_ += row_count; }
  // The caller appends the values.
  void append_valid_rows(size_t row_count);

  // Drops the levels ahead of the next row's start.
  void note_gap();

  void read_page(size_t level_count, LevelBytes repetition, LevelBytes definition, SelectiveReader& reader);

  std::vector<DecodedLevel> finish() &&;

 private:
  size_t read_valid_run(size_t level_count, LevelDecoder& definition, SelectiveReader& reader);
  void check_repetition(size_t count);
  size_t mark_wanted_levels(size_t count, BlockMask& wanted);
  void append_block(size_t count, SelectiveReader& reader);

  RowSelection selection_;
  ValueBuilder& values_;
  std::vector<SlotBuilder> slots_;
  // The definition level of each REPEATED field.
  std::vector<unsigned> list_definitions_;
  // For the present block: entry `n` marks the levels of at least `n`.
  std::vector<BlockMask> defined_, repeated_;
  size_t started_rows_ = 0;
  bool wants_open_row_ = false;
  // How many lists the last level was inside of, and so the next may continue.
  size_t open_list_count_ = 0;
};

}  // namespace marquetry
