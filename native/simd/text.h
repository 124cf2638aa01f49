// The check of UTF-8 that the vector paths share. The method is from Keiser and Lemire, "Validating UTF-8 in less than
// one instruction per byte": each byte is judged by the three before it, so no state passes from vector to vector.
#pragma once

#include "simd/simd.h"

namespace marquetry::simd {

constexpr size_t kTextLookBack = 3;

// The flag that a pair must have if its second byte is the third or fourth of a character, and otherwise must not.
constexpr uint8_t kTwoContinuations = 0x80;

// A pair of bytes has the flags that all three tables give for its halves of bytes. Each other flag is an error.
struct PairFlags {
  uint8_t first_high[16], first_low[16], second_high[16];
};

inline constexpr PairFlags kPairFlags = [] {
  // Sets of half bytes, with a bit for each.
  const auto range = [](unsigned first, unsigned last) { return (2u << last) - (1u << first); };
  const auto only = [](unsigned half) { return 1u << half; };
  const unsigned any = range(0x0, 0xf), ascii = range(0x0, 0x7), continuation = range(0x8, 0xb), lead = range(0xc, 0xf);
  const unsigned pairs[8][3] = {
      {lead, any, ascii | lead},                            // A character that ends early.
      {ascii, any, continuation},                           // A continuation of nothing.
      {only(0xc), range(0x0, 0x1), continuation},           // Two bytes where one would do.
      {only(0xe), only(0x0), range(0x8, 0x9)},              // Three where two would do.
      {only(0xe), only(0xd), range(0xa, 0xb)},              // A surrogate.
      {only(0xf), range(0x4, 0xf), range(0x9, 0xb)},        // Past U+10FFFF.
      {only(0xf), only(0x0) | range(0x5, 0xf), only(0x8)},  // Four where three would do, or past U+10FFFF.
      {continuation, any, continuation},                    // kTwoContinuations.
  };
  PairFlags flags{};
  for (unsigned flag = 0; flag < 8; ++flag) {
    for (unsigned half = 0; half < 16; ++half) {
      flags.first_high[half] |= (pairs[flag][0] >> half & 1) << flag;
      flags.first_low[half] |= (pairs[flag][1] >> half & 1) << flag;
      flags.second_high[half] |= (pairs[flag][2] >> half & 1) << flag;
    }
  }
  return flags;
}();

// A `Checker` has `check`, for one vector of `kWidth` bytes, and `is_ascii`, for whole vectors. Both also read the
// kTextLookBack bytes before those.
template <class Checker>
MARQUETRY_INLINE Text classify_text_with(const uint8_t* bytes, size_t size) {
  constexpr size_t kWidth = Checker::kWidth;
  // Long enough that text with a few accents does not make the branch on ASCII hard to predict.
  constexpr size_t kStride = 256;
  if (size < kTextLookBack + kWidth) return kPortable.classify_text(bytes, size);
  Checker checker;
  Text kind = Text::kAscii;
  // The first vector has nothing before it, so it is checked in a copy.
  uint8_t start[kTextLookBack + kWidth] = {};
  std::memcpy(start + kTextLookBack, bytes, kWidth);
  if (!Checker::is_ascii(start + kTextLookBack, kWidth)) kind = Text::kUtf8;
  checker.check(start + kTextLookBack);
  size_t at = kWidth;
  for (; size - at >= kStride; at += kStride) {
    if (Checker::is_ascii(bytes + at, kStride)) continue;
    kind = Text::kUtf8;
    for (size_t i = 0; i < kStride; i += kWidth) checker.check(bytes + at + i);
  }
  for (; at < size; at += kWidth) {
    // The last vector overlaps the one before it.
    const uint8_t* const vector = bytes + (size - at < kWidth ? size - kWidth : at);
    if (Checker::is_ascii(vector, kWidth)) continue;
    kind = Text::kUtf8;
    checker.check(vector);
  }
  const bool ends_early = bytes[size - 1] >= 0xc0 || bytes[size - 2] >= 0xe0 || bytes[size - 3] >= 0xf0;
  return ends_early || checker.has_errors() ? Text::kInvalid : kind;
}

}  // namespace marquetry::simd
