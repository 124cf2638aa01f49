#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace marquetry {

// Reads as much as the page cache can give without waiting for a disk, which may be nothing. Only Linux can tell.
size_t read_cached(int descriptor, std::span<uint8_t> target, int64_t position);

// Whether the system can look `path` up without waiting for a disk or a server.
bool has_cached_path(const char* path);

}  // namespace marquetry
