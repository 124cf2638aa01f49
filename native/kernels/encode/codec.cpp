#include "kernels/encode/codec.h"

#include <zstd.h>

#include <memory>

#include "kernels/encode/matches.h"
#include "kernels/encode/output.h"
#include "kernels/lz77.h"

namespace marquetry::encode {
namespace {

// Room for the worst that Snappy or LZ4 can make of `input`.
uint8_t* reserve_for(Bytes input, Buffer& out) { return out.reserve(32 + input.size() + input.size() / 6); }

// From one Buffer to another, whose paddings take the excess.
MARQUETRY_INLINE uint8_t* put_bytes(Bytes bytes, uint8_t* to) {
  if (bytes.size() <= 16) {
    copy16(to, bytes.data());
  } else {
    std::memcpy(to, bytes.data(), bytes.size());
  }
  return to + bytes.size();
}

MARQUETRY_INLINE uint8_t* put_snappy_literal(Bytes literal, uint8_t* to) {
  const auto last = static_cast<uint32_t>(literal.size() - 1);
  if (literal.size() <= 60) {
    // An empty literal is written too, and then overwritten, since a branch on it could not be predicted.
    *to = static_cast<uint8_t>(last << 2);
    std::memcpy(to + 1, literal.data(), 32);
    if (literal.size() > 32) std::memcpy(to + 33, literal.data() + 32, 32);
    return to + literal.size() + !literal.empty();
  }
  const size_t size_bytes = bytes_for(std::bit_width(last));
  *to = static_cast<uint8_t>((59 + size_bytes) << 2);
  store(to + 1, last);
  return put_bytes(literal, to + 1 + size_bytes);
}

// Of 1 to 64 bytes.
MARQUETRY_INLINE uint8_t* put_snappy_copy(size_t distance, size_t length, uint8_t* to) {
  const bool is_short = (length - 4 < 8) & (distance < 2048);
  const size_t short_form = 1 | (length - 4) << 2 | (distance >> 8) << 5 | (distance & 255) << 8;
  const size_t long_form = 2 | (length - 1) << 2 | distance << 8;
  // A mask, since compilers turn a choice into a branch.
  store(to, static_cast<uint32_t>(long_form ^ ((short_form ^ long_form) & (0 - size_t{is_short}))));
  return to + 3 - is_short;
}

void compress_snappy(Bytes input, bool is_text, Buffer& out) {
  put_varint(input.size(), out);
  uint8_t* to = reserve_for(input, out);
  const Bytes rest = find_matches(input, is_text, [&](Bytes literal, size_t distance, size_t length) {
    to = put_snappy_literal(literal, to);
    for (; length > 64; length -= 64) to = put_snappy_copy(distance, 64, to);
    to = put_snappy_copy(distance, length, to);
  });
  out.set_size(put_snappy_literal(rest, to) - out.data());
}

// What a token's four bits do not hold of `length`.
MARQUETRY_INLINE uint8_t* continue_lz4_length(size_t length, uint8_t* to) {
  if (length < 15) return to;
  for (length -= 15; length >= 255; length -= 255) *to++ = 255;
  *to = static_cast<uint8_t>(length);
  return to + 1;
}

MARQUETRY_INLINE uint8_t* put_lz4_literal(Bytes literal, size_t match_excess, uint8_t* to) {
  *to = static_cast<uint8_t>(std::min<size_t>(literal.size(), 15) << 4 | std::min<size_t>(match_excess, 15));
  return put_bytes(literal, continue_lz4_length(literal.size(), to + 1));
}

void compress_lz4_raw(Bytes input, bool is_text, Buffer& out) {
  uint8_t* to = reserve_for(input, out);
  const Bytes rest = find_matches(input, is_text, [&](Bytes literal, size_t distance, size_t length) {
    to = put_lz4_literal(literal, length - kMinMatch, to);
    store(to, static_cast<uint16_t>(distance));
    to = continue_lz4_length(length - kMinMatch, to + 2);
  });
  out.set_size(put_lz4_literal(rest, 0, to) - out.data());
}

void compress_zstd(Bytes input, int level, Buffer& out) {
  thread_local std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(nullptr, ZSTD_freeCCtx);
  if (!context) context.reset(ZSTD_createCCtx());
  require(context != nullptr, Fault::kOutOfMemory);
  const size_t room = ZSTD_compressBound(input.size());
  const size_t size = ZSTD_compressCCtx(context.get(), out.reserve(room), room, input.data(), input.size(), level);
  // With that much room, and any level taken as the nearest, only memory can fail.
  require(!ZSTD_isError(size), Fault::kOutOfMemory);
  out.set_size(out.size() + size);
}

}  // namespace

void compress(Codec codec, int level, const Buffer& input, Buffer& out, bool is_text) {
  // A Buffer that was never written has no padding.
  static constexpr uint8_t kNothing[Buffer::kPadding] = {};
  const Bytes bytes(input.data() ? input.data() : kNothing, input.size());
  switch (codec) {
    case Codec::kUncompressed:
      return out.append(bytes);
    case Codec::kSnappy:
      return compress_snappy(bytes, is_text, out);
    case Codec::kLz4Raw:
      return compress_lz4_raw(bytes, is_text, out);
    case Codec::kZstd:
      return compress_zstd(bytes, level, out);
    default:
      throw KernelFault{Fault::kBadJob};
  }
}

}  // namespace marquetry::encode
