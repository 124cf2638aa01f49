#pragma once

#include <memory>

#include "kernels/values.h"

namespace marquetry {

std::unique_ptr<ValueDecoder> open_byte_stream_split(Bytes bytes, size_t width);

}  // namespace marquetry
