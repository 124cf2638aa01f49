#include "kernels/selection.h"

namespace marquetry {
namespace {

// Starting a range costs about as much as decoding this many unwanted items.
constexpr size_t kItemsPerRange = 64;

size_t count_ranges(const BlockMask& mask, size_t count) {
  BlockMask starts;
  for (size_t i = 0; i < words_for(count); ++i) starts[i] = mask[i] & ~(mask[i] << 1);
  return count_bits(starts, count);
}

}  // namespace

RowSelection::RowSelection(const DecodeJob& job)
    : begin_(job.skip_rows), end_(job.skip_rows + job.row_count), bits_(job.selection) {
  require(begin_ <= end_ && (!bits_ || job.row_count <= 8 * bits_->size()), Fault::kBadJob);
}

size_t RowSelection::count_wanted(size_t first, size_t count) const {
  const size_t begin = std::max(first, begin_), end = std::min(first + count, end_);
  if (begin >= end) return 0;
  if (!bits_) return end - begin;
  // The constructor has checked that the bitmap has these bits.
  size_t at = begin - begin_;
  const size_t last = end - begin_, head = std::min(last - at, (0 - at) % 8);
  size_t wanted = std::popcount(read_bits(*bits_, at, head));
  for (at += head; at + 64 <= last; at += 64) {
    if (const auto word = load<uint64_t>(bits_->data() + at / 8); word != 0) wanted += std::popcount(word);
  }
  return wanted + std::popcount(read_bits(*bits_, at, last - at));
}

void RowSelection::mark_wanted(size_t first, size_t count, BlockMask& out) const {
  for (size_t i = 0; i < words_for(count); ++i) {
    const size_t row = first + 64 * i;
    const size_t begin = std::max(row, begin_), end = std::min({row + 64, first + count, end_});
    if (begin >= end) {
      out[i] = 0;
    } else {
      const uint64_t bits =
          bits_ ? read_bits(*bits_, begin - begin_, end - begin) : ~uint64_t{0} >> (64 - (end - begin));
      out[i] = bits << (begin - row);
    }
  }
}

void SelectiveReader::read(size_t count) {
  if (count == 0) return;
  if (!decoder_) decoder_ = open_();
  if (pending_skip_ > 0) decoder_->skip(std::exchange(pending_skip_, 0));
  for (size_t done = 0; done < count; done += kBlockSize) decoder_->read(std::min(kBlockSize, count - done), out_);
  value_count_ += count;
}

size_t SelectiveReader::read_marked(const BlockMask& wanted, size_t count) {
  if (!out_.holds_byte_arrays() && count_ranges(wanted, count) * kItemsPerRange > count) {
    read(count);
    out_.compact(wanted, count);
  } else {
    for (size_t at = 0; at < count;) {
      const size_t begin = find_bit(wanted, true, at, count);
      skip(begin - at);
      at = find_bit(wanted, false, begin, count);
      read(at - begin);
    }
  }
  return count_bits(wanted, count);
}

void SelectiveReader::finish() const {
  if (decoder_) decoder_->check_value_count(value_count_);
}

}  // namespace marquetry
