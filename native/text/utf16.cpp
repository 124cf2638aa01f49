#include "text/utf16.h"

#include "kernels/bits.h"

namespace marquetry {
namespace {

constexpr size_t kBlock = 16;

// Widens a whole block, and returns how many of its first bytes are ASCII.
MARQUETRY_INLINE size_t widen_ascii(const uint8_t* __restrict from, char16_t* __restrict to) {
  // The multiplication moves the top bit of each byte into the top byte.
  const auto top_bits = [](uint64_t word) { return (word & 0x8080808080808080) * 0x0002040810204081 >> 56; };
  char16_t units[kBlock];
  std::copy_n(from, kBlock, units);
  std::memcpy(to, units, sizeof units);
  return std::countr_zero(top_bits(load<uint64_t>(from)) | top_bits(load<uint64_t>(from + 8)) << 8 | 1 << kBlock);
}

// Moves both pointers past one character, unless it is malformed.
MARQUETRY_INLINE bool put_character(const uint8_t*& from, const uint8_t* end, char16_t*& to) {
  const uint32_t lead = from[0];
  // Below 64 for a continuation byte.
  const auto tail = [&](ptrdiff_t i) -> uint32_t { return i < end - from ? from[i] ^ 0x80 : 64; };
  if (lead < 0x80) {
    *to++ = *from++;
  } else if (lead < 0xe0) {
    if (lead < 0xc2 || tail(1) >= 64) return false;
    *to++ = static_cast<char16_t>((lead - 0xc0) << 6 | tail(1));
    from += 2;
  } else if (lead < 0xf0) {
    const uint32_t code = (lead - 0xe0) << 12 | tail(1) << 6 | tail(2);
    if ((tail(1) | tail(2)) >= 64 || code < 0x800 || (code >= 0xd800 && code < 0xe000)) return false;
    *to++ = static_cast<char16_t>(code);
    from += 3;
  } else {
    const uint32_t code = (lead - 0xf0) << 18 | tail(1) << 12 | tail(2) << 6 | tail(3);
    if ((tail(1) | tail(2) | tail(3)) >= 64 || code < 0x10000 || code > 0x10ffff) return false;
    *to++ = static_cast<char16_t>(0xd800 + ((code - 0x10000) >> 10));
    *to++ = static_cast<char16_t>(0xdc00 + (code & 0x3ff));
    from += 4;
  }
  return true;
}

}  // namespace

std::optional<size_t> to_utf16(Bytes text, char16_t* out) {
  const uint8_t* from = text.data();
  const uint8_t* const end = from + text.size();
  char16_t* to = out;
  while (from < end) {
    // No character has more units than bytes, so a block that fits the input fits the output.
    if (static_cast<size_t>(end - from) >= kBlock) {
      const size_t count = widen_ascii(from, to);
      if (count == kBlock) {
        from += kBlock;
        to += kBlock;
        continue;
      }
      from += count;
      to += count;
    }
    do {
      if (!put_character(from, end, to)) return {};
    } while (from < end && *from >= 0x80);
  }
  return to - out;
}

}  // namespace marquetry
