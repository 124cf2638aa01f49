#include "kernels/lz4.h"

#include "kernels/bits.h"
#include "kernels/lz77.h"

namespace marquetry::lz4 {
namespace {

constexpr size_t kMinMatch = 4;
constexpr size_t kLongLength = 15;

// Adds the bytes that continue a length. Returns false if the block ends first.
bool extend_length(const uint8_t*& in, const uint8_t* in_end, size_t& length) {
  while (in < in_end) {
    length += *in;
    if (*in++ != 255) return true;
  }
  return false;
}

// How many bytes the block came to, or nothing if it is damaged or does not fit.
std::optional<size_t> decode_block(Bytes block, std::span<uint8_t> target) {
  const uint8_t* in = block.data();
  const uint8_t* const in_end = in + block.size();
  uint8_t* const out = target.data();
  size_t size = 0;
  while (in < in_end) {
    const unsigned token = *in++;
    size_t length = token >> 4;
    if (length < kLongLength && in_end - in >= 16) {
      copy16(out + size, in);
    } else {
      if (length == kLongLength && !extend_length(in, in_end, length)) break;
      if (length > static_cast<size_t>(in_end - in) || length > target.size() - size) break;
      std::memcpy(out + size, in, length);
      if (in + length == in_end) return size + length;
    }
    in += length;
    size += length;
    if (in_end - in < 2) break;
    const size_t offset = load<uint16_t>(in);
    in += 2;
    length = token & 15;
    if (length == kLongLength && !extend_length(in, in_end, length)) break;
    length += kMinMatch;
    if (offset - 1 >= size || size + length > target.size()) break;
    if (length <= std::min<size_t>(offset, 16)) {
      copy16(out + size, out + size - offset);
    } else {
      copy_match(out + size, offset, length);
    }
    size += length;
  }
  return std::nullopt;
}

std::optional<size_t> take_big_endian(Bytes& stream) {
  if (stream.size() < 4) return std::nullopt;
  const size_t value = size_t{stream[0]} << 24 | size_t{stream[1]} << 16 | size_t{stream[2]} << 8 | stream[3];
  stream = stream.subspan(4);
  return value;
}

// Each frame states its decoded size, and holds one or more blocks that each state their stored size.
bool decode_hadoop_frames(Bytes stream, std::span<uint8_t> out) {
  while (!stream.empty()) {
    const std::optional<size_t> frame_size = take_big_endian(stream);
    if (!frame_size || *frame_size > out.size()) return false;
    std::span<uint8_t> frame = out.first(*frame_size);
    out = out.subspan(*frame_size);
    // Hadoop writes no block for an empty page, and parquet-cpp an empty one.
    if (frame.empty() && stream.empty()) break;
    do {
      const std::optional<size_t> stored_size = take_big_endian(stream);
      if (!stored_size || *stored_size > stream.size()) return false;
      const std::optional<size_t> size = decode_block(stream.first(*stored_size), frame);
      if (!size) return false;
      stream = stream.subspan(*stored_size);
      frame = frame.subspan(*size);
    } while (!frame.empty());
  }
  return out.empty();
}

}  // namespace

void decompress_raw(Bytes block, std::span<uint8_t> out) {
  require(decode_block(block, out) == out.size(), Fault::kBadCompression);
}

void decompress_legacy(Bytes stream, std::span<uint8_t> out) {
  if (!decode_hadoop_frames(stream, out)) decompress_raw(stream, out);
}

}  // namespace marquetry::lz4
