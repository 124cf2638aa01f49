#include "kernels/encode/delta.h"

#include <limits>

#include "kernels/encode/matches.h"
#include "kernels/encode/output.h"

namespace marquetry::encode {
namespace {

constexpr size_t kMiniblockSize = 32;
constexpr size_t kMiniblockCount = 4;
constexpr size_t kDeltaBlockSize = kMiniblockSize * kMiniblockCount;

// The `count` deltas between one more `items`. They wrap, and the least is found among them as signed numbers.
template <class T>
void encode_block(const uint8_t* items, size_t count, Buffer& out) {
  using Signed = std::make_signed_t<T>;
  T deltas[kDeltaBlockSize];
  Signed least = std::numeric_limits<Signed>::max();
  for (size_t i = 0; i < count; ++i) {
    deltas[i] = load<T>(items + (i + 1) * sizeof(T)) - load<T>(items + i * sizeof(T));
    least = std::min(least, static_cast<Signed>(deltas[i]));
  }
  // So miniblocks past the last value have a width of 0 and no body.
  std::fill(deltas + count, std::end(deltas), static_cast<T>(least));
  uint8_t bit_widths[kMiniblockCount];
  for (size_t i = 0; i < kMiniblockCount; ++i) {
    T all = 0;
    for (T& delta : std::span(deltas + i * kMiniblockSize, kMiniblockSize)) all |= delta -= static_cast<T>(least);
    bit_widths[i] = static_cast<uint8_t>(std::bit_width(all));
  }
  put_zigzag(least, out);
  out.append(bit_widths);
  for (size_t i = 0; i < kMiniblockCount; ++i) {
    pack<T>({deltas + i * kMiniblockSize, kMiniblockSize}, bit_widths[i], out);
  }
}

template <class T>
void encode_integers(Bytes items, Buffer& out) {
  const size_t count = items.size() / sizeof(T);
  put_varint(kDeltaBlockSize, out);
  put_varint(kMiniblockCount, out);
  put_varint(count, out);
  put_zigzag(count == 0 ? 0 : load<std::make_signed_t<T>>(items.data()), out);
  for (size_t at = 0; at + 1 < count; at += kDeltaBlockSize) {
    encode_block<T>(&items[at * sizeof(T)], std::min(kDeltaBlockSize, count - 1 - at), out);
  }
}

// The lengths of the values less their prefixes, then those bytes.
template <class PrefixAt>
void encode_suffixes(const Column values, PrefixAt prefix_at, Buffer& out) {
  Buffer buffer;
  uint32_t* const lengths = buffer.extend<uint32_t>(values.size());
  size_t total = 0;
  for (size_t i = 0; i < values.size(); ++i) total += lengths[i] = uint32_t(values[i].size() - prefix_at(i));
  require(total <= INT32_MAX, Fault::kTooLarge);
  encode_integers<uint32_t>(buffer.span(), out);
  uint8_t* to = out.extend(total);
  for (size_t i = 0; i < values.size(); ++i) to = values.copy(values[i].last(lengths[i]), to);
}

}  // namespace

void encode_delta_binary_packed(Bytes items, size_t width, Buffer& out) {
  width == 4 ? encode_integers<uint32_t>(items, out) : encode_integers<uint64_t>(items, out);
}

void encode_delta_length_byte_array(const Column& values, Buffer& out) {
  encode_suffixes(
      values, [](size_t) { return size_t{0}; }, out);
}

void encode_delta_byte_array(const Column& values, Buffer& out) {
  Buffer buffer;
  uint32_t* const prefixes = buffer.extend<uint32_t>(values.size());
  Bytes before;
  for (size_t i = 0; i < values.size(); ++i) {
    const Bytes value = values[i];
    prefixes[i] = uint32_t(shared_length(before.data(), value.data(), std::min(before.size(), value.size())));
    before = value;
  }
  encode_integers<uint32_t>(buffer.span(), out);
  encode_suffixes(
      values, [prefixes](size_t i) { return prefixes[i]; }, out);
}

}  // namespace marquetry::encode
