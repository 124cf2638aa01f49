#pragma once

#include "kernels/job.h"

namespace marquetry {

bool is_utf8(Bytes bytes);

// Whether each byte array from number `first` on is UTF-8. The offsets are trusted.
bool are_utf8(const ValuesView& values, size_t first);

}  // namespace marquetry
