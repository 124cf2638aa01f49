#include "kernels/snappy.h"

#include "kernels/bits.h"
#include "kernels/lz77.h"

namespace marquetry::snappy {
namespace {

constexpr Fault kFault = Fault::kBadCompression;

enum TagType : unsigned { kLiteral = 0, kCopy1 = 1, kCopy2 = 2, kCopy4 = 3 };

size_t read_little_endian(ByteReader& reader, size_t size) {
  const Bytes bytes = reader.take(size);
  size_t value = 0;
  for (size_t i = 0; i < size; ++i) value |= size_t{bytes[i]} << 8 * i;
  return value;
}

Bytes read_literal(unsigned tag, ByteReader& reader) {
  const size_t code = tag >> 2;
  return reader.take(1 + (code < 60 ? code : read_little_endian(reader, code - 59)));
}

struct Cursor {
  const uint8_t* in;
  const uint8_t* in_end;
  uint8_t* out_begin;
  uint8_t* out;
  uint8_t* out_end;
};

// Decodes one element of any kind, with every check.
MARQUETRY_INLINE void decode_element(Cursor& at) {
  ByteReader reader({at.in, at.in_end}, kFault);
  const unsigned tag = reader.take(1)[0];
  const auto room = static_cast<size_t>(at.out_end - at.out);
  if ((tag & 3) == kLiteral) {
    const Bytes literal = read_literal(tag, reader);
    require(literal.size() <= room, kFault);
    std::memcpy(at.out, literal.data(), literal.size());
    at.out += literal.size();
  } else {
    const bool is_short = (tag & 3) == kCopy1;
    const size_t length = is_short ? 4 + (tag >> 2 & 7) : 1 + (tag >> 2);
    const size_t offset =
        is_short ? (tag >> 5) << 8 | reader.take(1)[0] : read_little_endian(reader, (tag & 3) == kCopy2 ? 2 : 4);
    require(length <= room && offset - 1 < static_cast<size_t>(at.out - at.out_begin), kFault);
    copy_match(at.out, offset, length);
    at.out += length;
  }
  at.in = reader.rest().data();
}

// A pair is a short literal, or none, and then a copy with an offset of one or two bytes.
constexpr size_t kMaxPairLiteral = 32;
// No pair reaches this many bytes ahead.
constexpr ptrdiff_t kPairInput = 72;
constexpr ptrdiff_t kPairOutput = 112;

struct alignas(8) CopyTag {
  uint16_t offset_mask;
  uint16_t offset_high;
  uint16_t length;
};

// The tags that cannot end a pair come to offset 0, which no copy may have.
constexpr auto kCopyTags = [] {
  std::array<CopyTag, 256> tags{};
  for (unsigned tag = 0; tag < 256; ++tag) {
    if ((tag & 3) == kCopy1) tags[tag] = {0xff, uint16_t(tag >> 5 << 8), uint16_t(4 + (tag >> 2 & 7))};
    if ((tag & 3) == kCopy2) tags[tag] = {0xffff, 0, uint16_t(1 + (tag >> 2))};
  }
  return tags;
}();

// A choice that the data makes at random: a branch would be mispredicted, and GCC would pick one.
template <class T>
MARQUETRY_INLINE T select_if_any(size_t tag, size_t bits, T if_any, T if_none) {
#if defined(__GNUC__) && defined(MARQUETRY_X86_64)
  asm("test %2, %1; cmovnz %3, %0" : "+r"(if_none) : "r"(tag), "er"(bits), "r"(if_any) : "cc");
  return if_none;
#elif defined(__GNUC__) && defined(MARQUETRY_ARM64)
  asm("tst %1, %2; csel %0, %3, %0, ne" : "+r"(if_none) : "r"(tag), "Lr"(bits), "r"(if_any) : "cc");
  return if_none;
#else
  return (tag & bits) != 0 ? if_any : if_none;
#endif
}

// Rising 64-bit numbers compress to one pair over and over: `literal_size` new low bytes, and the high bytes of the
// number before. Copying those through memory would wait on the last store each time, so they stay in a register.
MARQUETRY_INLINE void decode_similar_numbers(Cursor& at, size_t literal_size) {
  const size_t pair_size = literal_size + 3;
  const uint64_t low_mask = low_bits(8 * literal_size);
  const uint64_t tags_mask = low_bits(8 * pair_size) & ~(low_mask << 8);
  const uint64_t copy = 8 << 8 | (4 - literal_size) << 2 | kCopy1;
  const uint64_t tags = (literal_size - 1) << 2 | copy << (8 + 8 * literal_size);
  const uint64_t high = load<uint64_t>(at.out - 8) & ~low_mask;
  for (; at.in_end - at.in >= 8 && at.out_end - at.out >= 8; at.in += pair_size, at.out += 8) {
    const auto pair = load<uint64_t>(at.in);
    if ((pair & tags_mask) != tags) return;
    store(at.out, high | (pair >> 8 & low_mask));
  }
}

// Decodes pairs, with no branch on their tags, up to the first other element or to near the end.
MARQUETRY_INLINE void decode_pairs(Cursor& at) {
  if (at.in_end - at.in <= kPairInput || at.out_end - at.out <= kPairOutput) return;
  const uint8_t* const in_limit = at.in_end - kPairInput;
  const uint8_t* const out_limit = at.out_end - kPairOutput;
  size_t tag = *at.in;
  while (at.in < in_limit && at.out < out_limit) {
    // The chain from one tag to the next sets the pace, so both candidates for the next are loaded early.
    const uint8_t* const copy = select_if_any(tag, 3, at.in, at.in + 2 + (tag >> 2));
    const size_t literal_size = select_if_any<size_t>(tag, 3, 0, (tag >> 2) + 1);
    if (literal_size > kMaxPairLiteral) [[unlikely]]
      return;
    const size_t copy_tag = copy[0];
    tag = select_if_any<size_t>(copy_tag, 1, copy[2], copy[3]);
    const size_t length = kCopyTags[copy_tag].length;
    const size_t offset =
        (load<uint16_t>(copy + 1) & kCopyTags[copy_tag].offset_mask) | kCopyTags[copy_tag].offset_high;

    uint8_t* const match = at.out + literal_size;
    if (offset - 1 >= static_cast<size_t>(match - at.out_begin)) [[unlikely]]
      return;
    std::memcpy(at.out, at.in + 1, kMaxPairLiteral);
    at.in = copy + 1 + (copy_tag & 3);
    at.out = match + length;
    if (length <= 16 && offset >= 16) [[likely]] {
      copy16(match, match - offset);
    } else if (offset == 8 && length + literal_size == 8 && literal_size - 1 < 4) {
      store(match, load<uint64_t>(match - 8));
      decode_similar_numbers(at, literal_size);
      if (at.in >= in_limit) return;
      tag = *at.in;
    } else {
      copy_match(match, offset, length);
    }
  }
}

}  // namespace

std::optional<Bytes> as_literal(Bytes stream, size_t size) {
  ByteReader reader(stream, kFault);
  if (stream.size() <= size || reader.varint32() != size || size == 0) return std::nullopt;
  const unsigned tag = reader.take(1)[0];
  if ((tag & 3) != kLiteral) return std::nullopt;
  const Bytes literal = read_literal(tag, reader);
  return literal.size() == size && reader.rest().empty() ? std::optional(literal) : std::nullopt;
}

void decompress(Bytes stream, std::span<uint8_t> out) {
  ByteReader reader(stream, kFault);
  require(reader.varint32() == out.size(), kFault);
  Cursor at{reader.rest().data(), stream.data() + stream.size(), out.data(), out.data(), out.data() + out.size()};
  while (at.in < at.in_end) {
    decode_element(at);
    decode_pairs(at);
  }
  require(at.out == at.out_end, kFault);
}

}  // namespace marquetry::snappy
