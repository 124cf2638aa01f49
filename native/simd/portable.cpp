#include <algorithm>
#include <cstdlib>
#include <span>
#include <string_view>

#include "simd/shared.h"

namespace marquetry::simd {
namespace {

void mark_at_least(const uint8_t* bytes, size_t word_count, uint8_t threshold, uint64_t* out) {
  for (size_t i = 0; i < word_count; ++i, bytes += 64) {
    uint64_t word = 0;
    for (unsigned bit = 0; bit < 64; ++bit) word |= uint64_t{bytes[bit] >= threshold} << bit;
    out[i] = word;
  }
}

size_t extract_bits(const uint64_t* bits, const uint64_t* mask, size_t word_count, uint64_t* out) {
  BitWriter writer(out);
  for (size_t i = 0; i < word_count; ++i) {
    const size_t count = std::popcount(mask[i]);
    uint64_t word = count == 64 ? ~uint64_t{0} : low_bits(count);
    // Nulls are usually the few, so start from all ones and clear a bit for each.
    for (uint64_t zeros = mask[i] & ~bits[i]; zeros != 0; zeros &= zeros - 1) {
      word ^= uint64_t{1} << std::popcount(mask[i] & ~zeros & (zeros - 1));
    }
    writer.write(word, count);
  }
  return writer.size();
}

// Table `n` advances the register over one byte and `n` zero bytes.
constexpr auto kCrcTables = [] {
  std::array<std::array<uint32_t, 256>, 8> tables{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t state = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) state = state >> 1 ^ (state & 1 ? 0xedb88320 : 0);
      table[byte] = state;
    }
  }
  return tables;
}();

uint32_t update_crc32(uint32_t state, const uint8_t* bytes, size_t size) {
  for (; size >= 8; size -= 8, bytes += 8) {
    const uint64_t word = load<uint64_t>(bytes) ^ state;
    state = 0;
    for (unsigned i = 0; i < 8; ++i) state ^= kCrcTables[7 - i][word >> 8 * i & 0xff];
  }
  for (; size > 0; --size) state = state >> 8 ^ kCrcTables[0][(state ^ *bytes++) & 0xff];
  return state;
}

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

Text classify_text(const uint8_t* bytes, size_t size) {
  constexpr size_t kStride = 64;
  Text kind = Text::kAscii;
  uint64_t state = kComplete;
  for (size_t at = 0; at < size; at += kStride) {
    const std::span part(bytes + at, std::min(kStride, size - at));
    uint8_t any = 0;
    for (const uint8_t byte : part) any |= byte;
    if (state == kComplete && any < 0x80) continue;
    kind = Text::kUtf8;
    for (const uint8_t byte : part) state = kTransitions[byte] >> (state & 63);
    state &= 63;
  }
  return state == kComplete ? kind : Text::kInvalid;
}

}  // namespace

const Routines kPortable = {
    .name = "portable",
    .unpack8 = unpack_scalar<uint8_t>,
    .unpack16 = unpack_scalar<uint16_t>,
    .unpack32 = unpack_scalar<uint32_t>,
    .mark_at_least = mark_at_least,
    .count_bits = count_bits_scalar,
    .extract_bits = extract_bits,
    .rank_bits = rank_bits_scalar,
    .update_crc32 = update_crc32,
    .classify_text = classify_text,
};

#if !defined(MARQUETRY_X86_64) && !defined(MARQUETRY_ARM64)
Routines detect() { return kPortable; }
#endif

Routines choose() {
  const char* choice = std::getenv("MARQUETRY_SIMD");
  return choice != nullptr && std::string_view(choice) == "portable" ? kPortable : detect();
}

}  // namespace marquetry::simd
