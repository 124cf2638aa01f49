#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace marquetry {

// Reads as much as the page cache can give without waiting for a disk, which may be nothing. Only Linux can tell.
size_t read_cached(int descriptor, std::span<uint8_t> target, int64_t position);

}  // namespace marquetry
