#include "simd/shared.h"
#include "simd/text.h"

#ifdef MARQUETRY_ARM64

#include <arm_neon.h>
#ifdef __linux__
#include <sys/auxv.h>
#endif

#if defined(__clang__)
#define MARQUETRY_CRC MARQUETRY_TARGET("crc")
#define MARQUETRY_CRC32_WORD __builtin_arm_crc32d
#elif defined(__GNUC__)
#include <arm_acle.h>
#define MARQUETRY_CRC MARQUETRY_TARGET("+crc")
#define MARQUETRY_CRC32_WORD __crc32d
#else
#include <intrin.h>
#define MARQUETRY_CRC
#define MARQUETRY_CRC32_WORD __crc32d
#endif

namespace marquetry::simd {
namespace {

template <class T>
uint32_t unpack(const uint8_t* packed, unsigned bit_width, size_t group_count, T* out) {
  if (bit_width > kMaxLaneWidth) return unpack_scalar(packed, bit_width, group_count, out);
  const UnpackPlan& plan = kUnpackPlans[bit_width];
  const uint8x16_t shuffles[] = {vld1q_u8(plan.shuffle), vld1q_u8(plan.shuffle + 16)};
  const int32x4_t shifts[] = {vnegq_s32(vld1q_s32(plan.shift)), vnegq_s32(vld1q_s32(plan.shift + 4))};
  const uint32x4_t mask = vdupq_n_u32(static_cast<uint32_t>(low_bits(bit_width)));
  const auto unpack_half = [&](const uint8_t* bytes, int half) {
    return vandq_u32(vshlq_u32(vreinterpretq_u32_u8(vqtbl1q_u8(vld1q_u8(bytes), shuffles[half])), shifts[half]), mask);
  };
  uint32x4_t largest = vdupq_n_u32(0);
  for (; group_count > 0; --group_count, packed += bit_width, out += 8) {
    prefetch_ahead(packed);
    const uint32x4_t low = unpack_half(packed, 0);
    const uint32x4_t high = unpack_half(packed + bit_width / 2, 1);
    largest = vmaxq_u32(largest, vmaxq_u32(low, high));
    if constexpr (sizeof(T) == 4) {
      vst1q_u32(out, low);
      vst1q_u32(out + 4, high);
    } else if constexpr (sizeof(T) == 2) {
      vst1q_u16(out, vmovn_high_u32(vmovn_u32(low), high));
    } else {
      vst1_u8(out, vmovn_u16(vmovn_high_u32(vmovn_u32(low), high)));
    }
  }
  return vmaxvq_u32(largest);
}

void mark_at_least(const uint8_t* bytes, size_t word_count, uint8_t threshold, uint64_t* out) {
  const uint8x16_t floor = vdupq_n_u8(threshold);
  const uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
  const auto weigh = [&](const uint8_t* from) { return vandq_u8(vcgeq_u8(vld1q_u8(from), floor), weights); };
  for (size_t i = 0; i < word_count; ++i, bytes += 64) {
    const uint8x16_t low = vpaddq_u8(weigh(bytes), weigh(bytes + 16));
    const uint8x16_t sums = vpaddq_u8(low, vpaddq_u8(weigh(bytes + 32), weigh(bytes + 48)));
    out[i] = vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
  }
}

MARQUETRY_CRC uint32_t update_crc32(uint32_t state, const uint8_t* bytes, size_t size) {
  for (; size >= 8; size -= 8, bytes += 8) state = MARQUETRY_CRC32_WORD(state, load<uint64_t>(bytes));
  return kPortable.update_crc32(state, bytes, size);
}

class TextChecker {
 public:
  static constexpr size_t kWidth = 16;

  static bool is_ascii(const uint8_t* bytes, size_t size) {
    uint8x16_t any = vld1q_u8(bytes - kTextLookBack);
    for (size_t at = 0; at < size; at += kWidth) any = vorrq_u8(any, vld1q_u8(bytes + at));
    return vmaxvq_u8(any) < 0x80;
  }

  void check(const uint8_t* bytes) {
    const uint8x16_t before = vld1q_u8(bytes - 1);
    const uint8x16_t first = vandq_u8(look_up(kPairFlags.first_high, vshrq_n_u8(before, 4)),
                                      look_up(kPairFlags.first_low, vandq_u8(before, vdupq_n_u8(15))));
    const uint8x16_t flags = vandq_u8(first, look_up(kPairFlags.second_high, vshrq_n_u8(vld1q_u8(bytes), 4)));
    const uint8x16_t is_third = vcgeq_u8(vld1q_u8(bytes - 2), vdupq_n_u8(0xe0));
    const uint8x16_t is_fourth = vcgeq_u8(vld1q_u8(bytes - 3), vdupq_n_u8(0xf0));
    const uint8x16_t expected = vandq_u8(vorrq_u8(is_third, is_fourth), vdupq_n_u8(kTwoContinuations));
    errors_ = vorrq_u8(errors_, veorq_u8(flags, expected));
  }

  bool has_errors() const { return vmaxvq_u8(errors_) != 0; }

 private:
  static uint8x16_t look_up(const uint8_t (&table)[16], uint8x16_t indices) {
    return vqtbl1q_u8(vld1q_u8(table), indices);
  }

  uint8x16_t errors_ = vdupq_n_u8(0);
};

bool has_crc32() {
#if defined(__linux__)
  return (getauxval(AT_HWCAP) & HWCAP_CRC32) != 0;
#elif defined(__APPLE__) || defined(_WIN32)
  return true;
#else
  return false;
#endif
}

}  // namespace

Routines detect() {
  Routines routines = kPortable;
  routines.name = "neon";
  routines.unpack8 = unpack<uint8_t>;
  routines.unpack16 = unpack<uint16_t>;
  routines.unpack32 = unpack<uint32_t>;
  routines.mark_at_least = mark_at_least;
  routines.classify_text = classify_text_with<TextChecker>;
  if (has_crc32()) routines.update_crc32 = update_crc32;
  return routines;
}

}  // namespace marquetry::simd

#endif
