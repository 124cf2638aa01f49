#include "kernels/utf8.h"

#include <algorithm>

#include "simd/simd.h"

namespace marquetry {

bool is_utf8(Bytes bytes) { return simd::active().classify_text(bytes.data(), bytes.size()) != simd::Text::kInvalid; }

bool are_utf8(const ValuesView& values, size_t first) {
  const Bytes text = values.bytes.subspan(static_cast<size_t>(values.offsets[first]));
  const simd::Text kind = simd::active().classify_text(text.data(), text.size());
  if (kind != simd::Text::kUtf8) return kind == simd::Text::kAscii;
  // Valid text splits into valid strings unless a cut falls inside a character.
  const auto cuts_character = [&](size_t at) { return at < values.bytes.size() && (values.bytes[at] & 0xc0) == 0x80; };
  return std::ranges::none_of(values.offsets.subspan(first), cuts_character);
}

}  // namespace marquetry
