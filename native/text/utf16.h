// From UTF-8 to the code units of a JavaScript string. V8's own decoder takes a byte at a time after the first that is
// not ASCII.
#pragma once

#include <optional>

#include "kernels/job.h"

namespace marquetry {

// `out` has room for one unit for each byte. Returns how many it wrote, or nothing if `text` is not valid UTF-8.
std::optional<size_t> to_utf16(Bytes text, char16_t* out);

}  // namespace marquetry
