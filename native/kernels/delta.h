// The three DELTA encodings.
#pragma once

#include <memory>

#include "kernels/values.h"

namespace marquetry {

// `width` is 4 or 8.
std::unique_ptr<ValueDecoder> open_delta_binary_packed(Bytes bytes, size_t width);

std::unique_ptr<ValueDecoder> open_delta_length_byte_array(Bytes bytes);

std::unique_ptr<ValueDecoder> open_delta_byte_array(Bytes bytes);

}  // namespace marquetry
