#pragma once

#include "kernels/encode/column.h"

namespace marquetry::encode {

// Not for booleans.
void encode_plain(const Column& values, Buffer& scratch, Buffer& out);

void encode_byte_stream_split(Bytes items, size_t width, Buffer& out);

}  // namespace marquetry::encode
