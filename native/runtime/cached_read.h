#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>

namespace marquetry {

// Reads as much as the page cache can give without waiting for a disk, which may be nothing. Only Linux can tell.
size_t read_cached(int descriptor, std::span<uint8_t> target, int64_t position);

// The same where the system can tell, and otherwise an ordinary read. Windows reads nothing.
size_t read_unless_slow(int descriptor, std::span<uint8_t> target, int64_t position);

// Whether the system can look `path` up without waiting for a disk or a server.
bool has_cached_path(const char* path);

// Reads a whole file of up to `max_size` bytes into what `allocate` gives, and returns its time of change in
// milliseconds. Returns nothing if any step would wait or fails, or if the file changes meanwhile.
std::optional<double> read_cached_file(const char* path, size_t max_size,
                                       const std::function<std::span<uint8_t>(size_t)>& allocate);

}  // namespace marquetry
