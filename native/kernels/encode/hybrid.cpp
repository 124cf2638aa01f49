#include "kernels/encode/hybrid.h"

#include "kernels/encode/output.h"

namespace marquetry::encode {
namespace {

// A shorter run would save less than the headers around it cost.
constexpr size_t kMinRunLength = 8;
constexpr size_t kMinRunBits = 32;

bool is_long_enough(size_t length, unsigned bit_width) {
  return length >= kMinRunLength && length * bit_width >= kMinRunBits;
}

// Whether the 8 values of `group` are all `value`, without a branch.
template <class T>
bool is_all(const T* group, T value) {
  const uint64_t pattern = value * (UINT64_MAX / static_cast<T>(-1));
  uint64_t differences = 0;
  for (size_t i = 0; i < 8; i += 8 / sizeof(T)) differences |= load<uint64_t>(group + i) ^ pattern;
  return differences == 0;
}

void put_run(uint32_t value, size_t length, unsigned bit_width, Buffer& out) {
  put_varint(2 * length, out);
  store(out.extend(bytes_for(bit_width)), value);
}

template <class T>
void put_packed(std::span<const T> values, unsigned bit_width, Buffer& out) {
  if (values.empty()) return;
  put_varint(2 * bytes_for(values.size()) + 1, out);
  pack(values, bit_width, out);
}

}  // namespace

template <class T>
void encode_hybrid(std::span<const T> values, unsigned bit_width, Buffer& out) {
  size_t packed_from = 0;
  for (size_t at = 0; at + 8 <= values.size();) {
    const T value = values[at];
    size_t end = at;
    while (end + 8 <= values.size() && is_all(&values[end], value)) end += 8;
    while (end > at && end < values.size() && values[end] == value) ++end;
    if (!is_long_enough(end - at, bit_width)) {
      at += 8;
      continue;
    }
    put_packed(values.subspan(packed_from, at - packed_from), bit_width, out);
    put_run(value, end - at, bit_width, out);
    at = packed_from = end;
  }
  put_packed(values.subspan(packed_from), bit_width, out);
}

template void encode_hybrid(std::span<const uint8_t>, unsigned, Buffer&);
template void encode_hybrid(std::span<const uint32_t>, unsigned, Buffer&);

void encode_repeats(uint8_t value, size_t count, unsigned bit_width, Buffer& out) {
  if (is_long_enough(count, bit_width)) return put_run(value, count, bit_width, out);
  std::array<uint8_t, kMinRunBits> few;
  few.fill(value);
  put_packed(Bytes(few.data(), count), bit_width, out);
}

}  // namespace marquetry::encode
