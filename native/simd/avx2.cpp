#include "simd/shared.h"
#include "simd/text.h"

#ifdef MARQUETRY_X86_64

#include <immintrin.h>
#ifndef __GNUC__
#include <intrin.h>
#endif

#define MARQUETRY_AVX2 MARQUETRY_TARGET("avx2,bmi,bmi2,popcnt,pclmul")

namespace marquetry::simd {
namespace {

MARQUETRY_AVX2 inline __m128i load128(const void* from) { return _mm_loadu_si128(static_cast<const __m128i*>(from)); }

MARQUETRY_AVX2 inline __m256i load256(const void* from) {
  return _mm256_loadu_si256(static_cast<const __m256i*>(from));
}

MARQUETRY_AVX2 inline void store256(void* to, __m256i value) { _mm256_storeu_si256(static_cast<__m256i*>(to), value); }

class GroupReader {
 public:
  MARQUETRY_AVX2 GroupReader(const uint8_t* packed, unsigned bit_width)
      : packed_(packed),
        bit_width_(bit_width),
        shuffle_(load256(kUnpackPlans[bit_width].shuffle)),
        shift_(load256(kUnpackPlans[bit_width].shift)),
        mask_(_mm256_set1_epi32(static_cast<int>(low_bits(bit_width)))),
        largest_(_mm256_setzero_si256()) {}

  MARQUETRY_AVX2 __m256i next() {
    const __m256i bytes = _mm256_set_m128i(load128(packed_ + bit_width_ / 2), load128(packed_));
    const __m256i values = _mm256_and_si256(_mm256_srlv_epi32(_mm256_shuffle_epi8(bytes, shuffle_), shift_), mask_);
    largest_ = _mm256_max_epu32(largest_, values);
    packed_ += bit_width_;
    return values;
  }

  void prefetch() const { prefetch_ahead(packed_); }

  // Two groups in 16-bit lanes, their halves interleaved.
  MARQUETRY_AVX2 __m256i next_two() {
    const __m256i first = next();
    return _mm256_packus_epi32(first, next());
  }

  MARQUETRY_AVX2 uint32_t largest() const {
    __m128i folded = _mm_max_epu32(_mm256_castsi256_si128(largest_), _mm256_extracti128_si256(largest_, 1));
    folded = _mm_max_epu32(folded, _mm_srli_si128(folded, 8));
    return static_cast<uint32_t>(_mm_cvtsi128_si32(_mm_max_epu32(folded, _mm_srli_si128(folded, 4))));
  }

 private:
  const uint8_t* packed_;
  size_t bit_width_;
  __m256i shuffle_, shift_, mask_, largest_;
};

template <class T>
MARQUETRY_AVX2 uint32_t unpack(const uint8_t* packed, unsigned bit_width, size_t group_count, T* out) {
  if (bit_width > kMaxLaneWidth) return unpack_scalar(packed, bit_width, group_count, out);
  constexpr size_t kGroupsPerVector = 4 / sizeof(T);
  GroupReader reader(packed, bit_width);
  for (; group_count >= kGroupsPerVector; group_count -= kGroupsPerVector, out += 8 * kGroupsPerVector) {
    reader.prefetch();
    if constexpr (sizeof(T) == 4) {
      store256(out, reader.next());
    } else if constexpr (sizeof(T) == 2) {
      store256(out, _mm256_permute4x64_epi64(reader.next_two(), 0b11'01'10'00));
    } else {
      const __m256i first = reader.next_two();
      const __m256i bytes = _mm256_packus_epi16(first, reader.next_two());
      store256(out, _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    }
  }
  for (; group_count > 0; --group_count, out += 8) {
    const __m256i values = reader.next();
    __m128i narrow = _mm_packus_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1));
    if constexpr (sizeof(T) == 1) narrow = _mm_packus_epi16(narrow, narrow);
    if constexpr (sizeof(T) < 4) std::memcpy(out, &narrow, 8 * sizeof(T));
  }
  return reader.largest();
}

MARQUETRY_AVX2 void mark_at_least(const uint8_t* bytes, size_t word_count, uint8_t threshold, uint64_t* out) {
  const __m256i floor = _mm256_set1_epi8(static_cast<char>(threshold));
  for (size_t half = 0; half < 2 * word_count; ++half) {
    const __m256i values = load256(bytes + 32 * half);
    const int marks = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_max_epu8(values, floor), values));
    store(reinterpret_cast<uint8_t*>(out) + 4 * half, marks);
  }
}

MARQUETRY_AVX2 size_t count_bits(const uint64_t* words, size_t word_count) {
  return count_bits_scalar(words, word_count);
}

MARQUETRY_AVX2 size_t extract_bits(const uint64_t* bits, const uint64_t* mask, size_t word_count, uint64_t* out) {
  BitWriter writer(out);
  for (size_t i = 0; i < word_count; ++i) writer.write(_pext_u64(bits[i], mask[i]), std::popcount(mask[i]));
  return writer.size();
}

MARQUETRY_AVX2 void rank_bits(const uint64_t* marks, const uint64_t* counted, size_t word_count, uint32_t base,
                              uint32_t* out) {
  rank_bits_scalar(marks, counted, word_count, base, out);
}

// Carries 16 bytes forward to `onto`, over the distance that `factors` stands for, keeping the remainder.
MARQUETRY_AVX2 inline __m128i fold(__m128i bytes, __m128i factors, __m128i onto) {
  const __m128i low = _mm_clmulepi64_si128(bytes, factors, 0x00);
  return _mm_xor_si128(_mm_xor_si128(low, onto), _mm_clmulepi64_si128(bytes, factors, 0x11));
}

MARQUETRY_AVX2 uint32_t update_crc32(uint32_t state, const uint8_t* bytes, size_t size) {
  if (size < 64) return kPortable.update_crc32(state, bytes, size);
  // x^(d - 32) and x^(d + 32) modulo the polynomial, bit-reflected, for a distance of d bits.
  const __m128i across_64_bytes = _mm_set_epi64x(0x1c6e41596, 0x154442bd4);
  const __m128i across_16_bytes = _mm_set_epi64x(0x0ccaa009e, 0x1751997d0);
  __m128i lanes[4];
  for (int i = 0; i < 4; ++i) lanes[i] = load128(bytes + 16 * i);
  lanes[0] = _mm_xor_si128(lanes[0], _mm_cvtsi32_si128(static_cast<int>(state)));
  for (bytes += 64, size -= 64; size >= 64; bytes += 64, size -= 64) {
    for (int i = 0; i < 4; ++i) lanes[i] = fold(lanes[i], across_64_bytes, load128(bytes + 16 * i));
  }
  __m128i rest = lanes[0];
  for (int i = 1; i < 4; ++i) rest = fold(rest, across_16_bytes, lanes[i]);
  return kPortable.update_crc32(kPortable.update_crc32(0, reinterpret_cast<const uint8_t*>(&rest), 16), bytes, size);
}

class TextChecker {
 public:
  static constexpr size_t kWidth = 32;

  MARQUETRY_AVX2 TextChecker() : errors_(_mm256_setzero_si256()) {}

  MARQUETRY_AVX2 static bool is_ascii(const uint8_t* bytes, size_t size) {
    __m256i any = load256(bytes - kTextLookBack);
    for (size_t at = 0; at < size; at += kWidth) any = _mm256_or_si256(any, load256(bytes + at));
    return _mm256_movemask_epi8(any) == 0;
  }

  MARQUETRY_AVX2 void check(const uint8_t* bytes) {
    const __m256i before = load256(bytes - 1);
    const __m256i first = _mm256_and_si256(look_up(kPairFlags.first_high, _mm256_srli_epi16(before, 4)),
                                           look_up(kPairFlags.first_low, before));
    const __m256i flags =
        _mm256_and_si256(first, look_up(kPairFlags.second_high, _mm256_srli_epi16(load256(bytes), 4)));
    const __m256i is_third = _mm256_subs_epu8(load256(bytes - 2), _mm256_set1_epi8(0xe0 - kTwoContinuations));
    const __m256i is_fourth = _mm256_subs_epu8(load256(bytes - 3), _mm256_set1_epi8(0xf0 - kTwoContinuations));
    const __m256i expected =
        _mm256_and_si256(_mm256_or_si256(is_third, is_fourth), _mm256_set1_epi8(static_cast<char>(kTwoContinuations)));
    errors_ = _mm256_or_si256(errors_, _mm256_xor_si256(flags, expected));
  }

  MARQUETRY_AVX2 bool has_errors() const { return _mm256_testz_si256(errors_, errors_) == 0; }

 private:
  // By the low four bits of each byte.
  MARQUETRY_AVX2 static __m256i look_up(const uint8_t (&table)[16], __m256i bytes) {
    return _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load128(table)),
                               _mm256_and_si256(bytes, _mm256_set1_epi8(15)));
  }

  __m256i errors_;
};

MARQUETRY_AVX2 Text classify_text(const uint8_t* bytes, size_t size) {
  return classify_text_with<TextChecker>(bytes, size);
}

bool is_supported() {
#ifdef __GNUC__
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
         __builtin_cpu_supports("popcnt") && __builtin_cpu_supports("pclmul");
#else
  constexpr int kPclmulPopcntOsxsaveAvx = 1 << 1 | 1 << 23 | 1 << 27 | 1 << 28;
  constexpr int kBmiAvx2Bmi2 = 1 << 3 | 1 << 5 | 1 << 8;
  int registers[4];
  __cpuid(registers, 1);
  if ((registers[2] & kPclmulPopcntOsxsaveAvx) != kPclmulPopcntOsxsaveAvx || (_xgetbv(0) & 6) != 6) return false;
  __cpuidex(registers, 7, 0);
  return (registers[1] & kBmiAvx2Bmi2) == kBmiAvx2Bmi2;
#endif
}

}  // namespace

Routines detect() {
  if (!is_supported()) return kPortable;
  return {
      .name = "avx2",
      .unpack8 = unpack<uint8_t>,
      .unpack16 = unpack<uint16_t>,
      .unpack32 = unpack<uint32_t>,
      .mark_at_least = mark_at_least,
      .count_bits = count_bits,
      .extract_bits = extract_bits,
      .rank_bits = rank_bits,
      .update_crc32 = update_crc32,
      .classify_text = classify_text,
  };
}

}  // namespace marquetry::simd

#endif
