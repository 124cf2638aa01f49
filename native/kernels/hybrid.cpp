#include "kernels/hybrid.h"

#include "simd/shared.h"

namespace marquetry {

void HybridDecoder::start_run() {
  const uint32_t header = reader_.varint32();
  const size_t length = header >> 1;
  is_packed_ = (header & 1) != 0;
  position_ = 0;
  if (is_packed_) {
    packed_ = reader_.rest();
    const size_t size = reader_.take_up_to(length * bit_width_).size();
    // Some writers cut the last run short.
    remaining_ = size == length * bit_width_ ? 8 * length : 8 * size / bit_width_;
  } else {
    const Bytes bytes = reader_.take(bytes_for(bit_width_));
    value_ = 0;
    for (size_t i = 0; i < bytes.size(); ++i) value_ |= uint32_t{bytes[i]} << 8 * i;
    remaining_ = length;
  }
}

void HybridDecoder::read_mask(size_t count, BlockMask& out) {
  simd::BitWriter writer(out.data());
  visit(
      count,
      [&](uint32_t value, size_t step) {
        require(value <= 1, reader_.fault());
        const uint64_t bits = uint64_t{0} - value;
        for (; step >= 64; step -= 64) writer.write(bits, 64);
        writer.write(bits & low_bits(step), step);
      },
      [&](Bytes packed, size_t first, size_t step) {
        for (; step >= 64; step -= 64, first += 64) writer.write(read_bits(packed, first, 64), 64);
        writer.write(read_bits(packed, first, step), step);
      });
}

}  // namespace marquetry
