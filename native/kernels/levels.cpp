#include "kernels/levels.h"

namespace marquetry {
namespace {

unsigned bit_width_for(unsigned max_level) { return static_cast<unsigned>(std::bit_width(max_level)); }

}  // namespace

LevelDecoder::LevelDecoder(LevelBytes levels, unsigned max_level)
    : source_(levels), max_level_(max_level), runs_(levels.bytes, bit_width_for(max_level), Fault::kBadLevels) {}

LevelBytes LevelDecoder::take_v1(ByteReader& content, unsigned max_level, size_t level_count, bool is_bit_packed) {
  if (max_level == 0) return {};
  if (!is_bit_packed) return {content.take_length_prefixed()};
  return {content.take(bytes_for(level_count * bit_width_for(max_level))), true};
}

void LevelDecoder::read(size_t count, std::span<BlockMask> at_least) {
  if (max_level_ == 0) return;
  if (max_level_ == 1 && !source_.is_bit_packed) return runs_.read_mask(count, at_least[1]);
  uint8_t levels[kBlockSize];
  const uint32_t largest = source_.is_bit_packed ? read_bit_packed(count, levels) : runs_.read(count, levels);
  require(largest <= max_level_, Fault::kBadLevels);
  std::fill(levels + count, levels + 64 * words_for(count), uint8_t{0});
  for (unsigned level = 1; level <= max_level_; ++level) {
    mark_at_least(levels, count, static_cast<uint8_t>(level), at_least[level].data());
  }
}

// `take_v1` has checked that the bytes hold all the levels of the page.
uint32_t LevelDecoder::read_bit_packed(size_t count, uint8_t* levels) {
  uint32_t largest = 0;
  for (size_t i = 0; i < count; ++i) {
    uint32_t level = 0;
    for (unsigned bit = bit_width_for(max_level_); bit > 0; --bit, ++bit_position_) {
      level = level << 1 | (source_.bytes[bit_position_ / 8] >> (7 - bit_position_ % 8) & 1);
    }
    levels[i] = static_cast<uint8_t>(level);
    largest = std::max(largest, level);
  }
  return largest;
}

}  // namespace marquetry
