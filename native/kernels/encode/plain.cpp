#include "kernels/encode/plain.h"

namespace marquetry::encode {
namespace {

// Parts the even bytes from the odd ones, which every instruction set does well.
void unzip(const uint8_t* __restrict from, size_t count, uint8_t* __restrict even, uint8_t* __restrict odd) {
  for (size_t i = 0; i < count; ++i) {
    even[i] = from[2 * i];
    odd[i] = from[2 * i + 1];
  }
}

constexpr size_t kSplitBatch = 256;

// Writes byte `k` of each of up to kSplitBatch items to the stream at `out + k * stride`.
template <size_t kWidth>
void split(const uint8_t* items, size_t count, uint8_t* out, size_t stride) {
  if constexpr (kWidth == 1) {
    std::memcpy(out, items, count);
  } else {
    uint8_t even[kSplitBatch * kWidth / 2], odd[kSplitBatch * kWidth / 2];
    unzip(items, count * kWidth / 2, even, odd);
    split<kWidth / 2>(even, count, out, 2 * stride);
    split<kWidth / 2>(odd, count, out + stride, 2 * stride);
  }
}

}  // namespace

void encode_plain(const Column& values, Buffer& scratch, Buffer& out) {
  if (!values.holds_byte_arrays()) return out.append(values.items(scratch));
  uint8_t* to = out.extend(4 * values.size() + values.byte_size());
  // Unlike the original, a copy cannot be changed by the bytes that are written, so it stays in registers.
  const Column column = values;
  for (size_t i = 0; i < column.size(); ++i) {
    const Bytes value = column[i];
    store(to, static_cast<uint32_t>(value.size()));
    to = column.copy(value, to + 4);
  }
}

void encode_byte_stream_split(Bytes items, size_t width, Buffer& out) {
  if (items.empty()) return;
  const size_t count = items.size() / width;
  uint8_t* const streams = out.extend(items.size());
  const bool is_done = with_item_type(width, [&]<class T>(T) {
    for (size_t at = 0; at < count; at += kSplitBatch) {
      split<sizeof(T)>(&items[at * sizeof(T)], std::min(kSplitBatch, count - at), streams + at, count);
    }
  });
  for (size_t k = 0; !is_done && k < width; ++k) {
    for (size_t i = 0; i < count; ++i) streams[k * count + i] = items[i * width + k];
  }
}

}  // namespace marquetry::encode
