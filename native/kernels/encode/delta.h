#pragma once

#include "kernels/encode/column.h"

namespace marquetry::encode {

// `width` is 4 or 8.
void encode_delta_binary_packed(Bytes items, size_t width, Buffer& out);

void encode_delta_length_byte_array(const Column& values, Buffer& out);

// Each value drops the longest prefix that it shares with the one before it.
void encode_delta_byte_array(const Column& values, Buffer& out);

}  // namespace marquetry::encode
