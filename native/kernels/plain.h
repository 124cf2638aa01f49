// PLAIN values, and booleans in RLE.
#pragma once

#include <memory>

#include "kernels/values.h"

namespace marquetry {

// `width` is that of one item, for the types that have one.
std::unique_ptr<ValueDecoder> open_plain(Bytes bytes, PhysicalType type, size_t width);

std::unique_ptr<ValueDecoder> open_rle_booleans(Bytes bytes);

}  // namespace marquetry
