// How values sort where C++ has no type for them.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "kernels/job.h"
#include "simd/simd.h"

namespace marquetry {

constexpr int64_t kNanosecondsPerDay = 86'400'000'000'000;

// The Julian day, then nanoseconds within it.
using Moment = std::pair<int64_t, int64_t>;

inline bool bytes_below(Bytes a, Bytes b) {
  const size_t shared = std::min(a.size(), b.size());
  const int order = shared == 0 ? 0 : std::memcmp(a.data(), b.data(), shared);
  return order < 0 || (order == 0 && a.size() < b.size());
}

// Both are extended by their signs to one length.
inline bool decimal_below(Bytes a, Bytes b) {
  const auto sign_of = [](Bytes bytes) -> uint8_t { return !bytes.empty() && bytes[0] >= 0x80 ? 0xff : 0; };
  if (sign_of(a) != sign_of(b)) return sign_of(a) != 0;
  for (size_t left = std::max(a.size(), b.size()); left > 0; --left) {
    const auto byte_of = [&](Bytes bytes) { return left > bytes.size() ? sign_of(bytes) : bytes[bytes.size() - left]; };
    if (byte_of(a) != byte_of(b)) return byte_of(a) < byte_of(b);
  }
  return false;
}

inline double half_to_double(uint16_t bits) {
  const int exponent = bits >> 10 & 31, fraction = bits & 1023;
  if (exponent == 31 && fraction != 0) return std::numeric_limits<double>::quiet_NaN();
  const double size = exponent == 31  ? std::numeric_limits<double>::infinity()
                      : exponent == 0 ? std::ldexp(fraction, -24)
                                      : std::ldexp(1024 + fraction, exponent - 25);
  return bits & 0x8000 ? -size : size;
}

inline Moment moment_at(const uint8_t* item) {
  const auto nanoseconds = load<int64_t>(item);
  const int64_t rest = nanoseconds % kNanosecondsPerDay;
  return {load<int32_t>(item + 8) + nanoseconds / kNanosecondsPerDay - (rest < 0),
          rest < 0 ? rest + kNanosecondsPerDay : rest};
}

}  // namespace marquetry
