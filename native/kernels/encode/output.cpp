#include "kernels/encode/output.h"

#include <utility>

namespace marquetry::encode {
namespace {

template <size_t kBit, size_t kWidth>
MARQUETRY_INLINE void place(uint64_t value, uint64_t* words) {
  words[kBit / 64] |= value << kBit % 64;
  if constexpr (kBit % 64 + kWidth > 64) words[kBit / 64 + 1] |= value >> (64 - kBit % 64);
}

// Every shift is a constant. May write 7 bytes more.
template <class T, size_t kWidth, size_t... kIndex>
void pack_groups(const T* values, size_t group_count, uint8_t* out) {
  for (; group_count > 0; --group_count, values += 8, out += kWidth) {
    uint64_t words[words_for(8 * kWidth)] = {};
    (place<kIndex * kWidth, kWidth>(values[kIndex], words), ...);
    for (size_t i = 0; i < std::size(words); ++i) store(out + 8 * i, words[i]);
  }
}

template <class T, size_t... kLessOne>
constexpr auto packers(std::index_sequence<kLessOne...>) {
  return std::array{&pack_groups<T, kLessOne + 1, 0, 1, 2, 3, 4, 5, 6, 7>...};
}

}  // namespace

template <class T>
void pack(std::span<const T> values, unsigned bit_width, Buffer& out) {
  static constexpr auto kPackers = packers<T>(std::make_index_sequence<8 * sizeof(T)>());
  if (bit_width == 0) return;
  const auto pack_whole = kPackers[bit_width - 1];
  const size_t group_count = values.size() / 8;
  pack_whole(values.data(), group_count, out.extend(group_count * bit_width));
  if (values.size() % 8 == 0) return;
  T last[8] = {};
  std::copy_n(values.data() + 8 * group_count, values.size() % 8, last);
  pack_whole(last, 1, out.extend(bit_width));
}

template void pack(std::span<const uint8_t>, unsigned, Buffer&);
template void pack(std::span<const uint32_t>, unsigned, Buffer&);
template void pack(std::span<const uint64_t>, unsigned, Buffer&);

}  // namespace marquetry::encode
