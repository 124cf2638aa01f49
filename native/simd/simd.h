// The inner loops that have a version for each instruction set. They check no bounds: kernels/bits.h wraps them.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#if defined(__x86_64__) || defined(_M_X64)
#define MARQUETRY_X86_64
#elif defined(__aarch64__) || defined(_M_ARM64)
#define MARQUETRY_ARM64
#endif

// clang-cl does not define __GNUC__, but needs the attribute as much.
#if defined(__GNUC__) || defined(__clang__)
#define MARQUETRY_TARGET(features) __attribute__((target(features)))
#define MARQUETRY_INLINE inline __attribute__((always_inline))
#else
#define MARQUETRY_TARGET(features)
#define MARQUETRY_INLINE __forceinline
#endif

namespace marquetry {

static_assert(std::endian::native == std::endian::little && sizeof(size_t) == 8);

template <class T>
MARQUETRY_INLINE T load(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <class T>
MARQUETRY_INLINE void store(void* to, T value) {
  std::memcpy(to, &value, sizeof(T));
}

MARQUETRY_INLINE void prefetch([[maybe_unused]] const void* position) {
#ifdef __GNUC__
  __builtin_prefetch(position);
#endif
}

// Asks for memory that a loop will come to soon. It need not exist.
MARQUETRY_INLINE void prefetch_ahead(const void* position) {
  constexpr uintptr_t kDistance = 2048;
  prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(position) + kDistance));
}

// `count` is at most 63.
constexpr uint64_t low_bits(size_t count) { return (uint64_t{1} << count) - 1; }

namespace simd {

// How far an Unpack may read past its last group.
constexpr size_t kUnpackOverread = 32;

// Unpacks groups of 8 values of 1 to 32 bits, and returns the largest. A value too large for T is stored as anything.
template <class T>
using Unpack = uint32_t (*)(const uint8_t* packed, unsigned bit_width, size_t group_count, T* out);

enum class Text { kInvalid, kAscii, kUtf8 };

struct Routines {
  const char* name;
  Unpack<uint8_t> unpack8;
  Unpack<uint16_t> unpack16;
  Unpack<uint32_t> unpack32;
  // Sets a bit for each of `64 * word_count` bytes that is at least `threshold`.
  void (*mark_at_least)(const uint8_t* bytes, size_t word_count, uint8_t threshold, uint64_t* out);
  size_t (*count_bits)(const uint64_t* words, size_t word_count);
  // Moves the bits under `mask` together and returns how many they are. May write `word_count + 1` words.
  size_t (*extract_bits)(const uint64_t* bits, const uint64_t* mask, size_t word_count, uint64_t* out);
  // For each set bit of `marks`, writes `base` plus the number of set bits of `counted` before it.
  // May write 7 numbers more.
  void (*rank_bits)(const uint64_t* marks, const uint64_t* counted, size_t word_count, uint32_t base, uint32_t* out);
  // Advances the CRC-32 register, with no inversion at either end.
  uint32_t (*update_crc32)(uint32_t state, const uint8_t* bytes, size_t size);
  // `kUtf8` stands for valid text that is not all ASCII.
  Text (*classify_text)(const uint8_t* bytes, size_t size);
};

extern const Routines kPortable;

// The fastest routines that this processor runs.
Routines detect();

// Those, unless the environment has MARQUETRY_SIMD=portable.
Routines choose();

inline const Routines& active() {
  // Not const, since the fuzz targets swap it.
  static Routines routines = choose();
  return routines;
}

}  // namespace simd
}  // namespace marquetry
