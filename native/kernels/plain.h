// PLAIN values, and booleans in RLE.
#pragma once

#include <memory>

#include "kernels/values.h"

namespace marquetry {

// `width` is that of one item, for the types that have one.
// Byte arrays of up to this many bytes are copied as if they had that many. PLAIN ones may be read from the spare
// capacity of the very buffer that they go to, if they start at least this far past its content.
constexpr size_t kPlainCopySize = Buffer::kPadding;

std::unique_ptr<ValueDecoder> open_plain(Bytes bytes, PhysicalType type, size_t width);

std::unique_ptr<ValueDecoder> open_rle_booleans(Bytes bytes);

}  // namespace marquetry
