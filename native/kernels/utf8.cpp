#include "kernels/utf8.h"

#include <algorithm>
#include <array>

namespace marquetry {
namespace {

// The states of a recognizer for table 3-7 of the Unicode Standard. Each is a bit position: the word for a byte
// holds the next state at the position of the present one, so that a step is one shift.
enum State : uint64_t {
  kInvalid = 0,
  kComplete = 6,
  kNeedsOne = 12,
  kNeedsTwo = 18,
  kNeedsThree = 24,
  kAfterE0 = 30,
  kAfterED = 36,
  kAfterF0 = 42,
  kAfterF4 = 48,
};

constexpr auto kTransitions = [] {
  std::array<uint64_t, 256> words{};
  const auto allow = [&](State from, size_t first_byte, size_t last_byte, State to) {
    for (size_t byte = first_byte; byte <= last_byte; ++byte) words[byte] |= uint64_t{to} << from;
  };
  allow(kComplete, 0x00, 0x7f, kComplete);
  allow(kComplete, 0xc2, 0xdf, kNeedsOne);
  allow(kComplete, 0xe0, 0xe0, kAfterE0);
  allow(kComplete, 0xe1, 0xec, kNeedsTwo);
  allow(kComplete, 0xed, 0xed, kAfterED);
  allow(kComplete, 0xee, 0xef, kNeedsTwo);
  allow(kComplete, 0xf0, 0xf0, kAfterF0);
  allow(kComplete, 0xf1, 0xf3, kNeedsThree);
  allow(kComplete, 0xf4, 0xf4, kAfterF4);
  allow(kNeedsOne, 0x80, 0xbf, kComplete);
  allow(kNeedsTwo, 0x80, 0xbf, kNeedsOne);
  allow(kNeedsThree, 0x80, 0xbf, kNeedsTwo);
  allow(kAfterE0, 0xa0, 0xbf, kNeedsOne);
  allow(kAfterED, 0x80, 0x9f, kNeedsOne);
  allow(kAfterF0, 0x90, 0xbf, kNeedsTwo);
  allow(kAfterF4, 0x80, 0x8f, kNeedsTwo);
  return words;
}();

bool is_ascii(Bytes bytes) {
  uint8_t any = 0;
  for (const uint8_t byte : bytes) any |= byte;
  return any < 0x80;
}

}  // namespace

bool is_utf8(Bytes bytes) {
  constexpr size_t kStride = 64;
  uint64_t state = kComplete;
  for (size_t at = 0; at < bytes.size(); at += kStride) {
    const Bytes part = bytes.subspan(at, std::min(kStride, bytes.size() - at));
    if (state == kComplete && is_ascii(part)) continue;
    for (const uint8_t byte : part) state = kTransitions[byte] >> (state & 63);
    state &= 63;
  }
  return state == kComplete;
}

bool are_utf8(const ValuesView& values, size_t first) {
  const Bytes text = values.bytes.subspan(static_cast<size_t>(values.offsets[first]));
  if (is_ascii(text)) return true;
  // Valid text splits into valid strings unless a cut falls inside a character.
  const auto cuts_character = [&](size_t at) { return at < values.bytes.size() && (values.bytes[at] & 0xc0) == 0x80; };
  return is_utf8(text) && std::ranges::none_of(values.offsets.subspan(first), cuts_character);
}

}  // namespace marquetry
