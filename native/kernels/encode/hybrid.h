// The hybrid of runs and packed bits.
#pragma once

#include "kernels/job.h"

namespace marquetry::encode {

// Goes through `values` in groups of eight. A long enough run that starts with a group is written whole, as RLE.
// T is uint8_t or uint32_t.
template <class T>
void encode_hybrid(std::span<const T> values, unsigned bit_width, Buffer& out);

// The same for `count` times one value. `bit_width` is at least 1.
void encode_repeats(uint8_t value, size_t count, unsigned bit_width, Buffer& out);

}  // namespace marquetry::encode
