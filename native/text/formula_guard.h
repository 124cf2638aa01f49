// The rule of ts/display/formula-guard.ts, on UTF-8.
#pragma once

#include <algorithm>

#include "kernels/job.h"

namespace marquetry {

// Moves `at` past a character. Text that is not UTF-8 gives some number, and is never read past its end.
inline uint32_t next_code_point(Bytes text, size_t& at) {
  uint32_t code = text[at++];
  if (code < 0xc0) return code;
  const size_t tail = code < 0xe0 ? 1 : code < 0xf0 ? 2 : 3, end = std::min(at + tail, text.size());
  for (code &= 0x3f >> tail; at < end; ++at) code = code << 6 | (text[at] & 0x3f);
  return code;
}

// Of text that is not empty.
bool is_formula(Bytes text);

inline bool needs_guard(Bytes text) { return !text.empty() && (text[0] <= '@' || text[0] >= 0x7f) && is_formula(text); }

}  // namespace marquetry
