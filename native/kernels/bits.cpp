#include "kernels/bits.h"

namespace marquetry {
namespace {

template <class T>
simd::Unpack<T> group_unpacker() {
  if constexpr (sizeof(T) == 1) {
    return simd::active().unpack8;
  } else if constexpr (sizeof(T) == 2) {
    return simd::active().unpack16;
  } else {
    return simd::active().unpack32;
  }
}

template <class T>
uint32_t unpack_groups(Bytes packed, unsigned bit_width, size_t group_count, T* out) {
  const simd::Unpack<T> run = group_unpacker<T>();
  if (group_count * bit_width + simd::kUnpackOverread <= packed.size()) {
    return run(packed.data(), bit_width, group_count, out);
  }
  // The last groups are too near the end for whole vectors, and are read from a padded copy.
  const size_t safe_count = (packed.size() - std::min(packed.size(), simd::kUnpackOverread)) / bit_width;
  uint8_t padded[32 + 2 * simd::kUnpackOverread] = {};
  std::memcpy(padded, packed.data() + safe_count * bit_width, (group_count - safe_count) * bit_width);
  return std::max(run(packed.data(), bit_width, safe_count, out),
                  run(padded, bit_width, group_count - safe_count, out + 8 * safe_count));
}

}  // namespace

template <class T>
uint32_t unpack(Bytes packed, unsigned bit_width, size_t first, size_t count, T* out) {
  if (bit_width == 0) {
    std::fill_n(out, count, T{0});
    return 0;
  }
  uint32_t largest = 0;
  const auto unpack_singly_to = [&](size_t end) {
    for (; first < end; ++first) {
      const auto value = static_cast<uint32_t>(read_bits(packed, first * bit_width, bit_width));
      largest = std::max(largest, value);
      *out++ = static_cast<T>(value);
    }
  };
  const size_t end = first + count;
  unpack_singly_to(std::min(end, (first + 7) / 8 * 8));
  if (const size_t group_count = (end - first) / 8; group_count > 0) {
    largest = std::max(largest, unpack_groups(packed.subspan(first / 8 * bit_width), bit_width, group_count, out));
    first += 8 * group_count;
    out += 8 * group_count;
  }
  unpack_singly_to(end);
  return largest;
}

template uint32_t unpack(Bytes, unsigned, size_t, size_t, uint8_t*);
template uint32_t unpack(Bytes, unsigned, size_t, size_t, uint16_t*);
template uint32_t unpack(Bytes, unsigned, size_t, size_t, uint32_t*);

void set_bits(uint64_t* words, size_t begin, size_t end) {
  while (begin < end) {
    const size_t count = std::min(end - begin, 64 - begin % 64);
    words[begin / 64] |= ~uint64_t{0} >> (64 - count) << begin % 64;
    begin += count;
  }
}

}  // namespace marquetry
