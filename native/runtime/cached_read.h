#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

namespace marquetry {

// An open file as JavaScript knows it. Deno's numbers are not the system's, so a read counts only if the system shows
// this device and inode behind the number both before and after it.
struct Descriptor {
  int number = -1;
  double device = 0;
  double inode = 0;
};

// Reads as much as the page cache can give without waiting for a disk, which may be nothing. Only Linux can tell.
size_t read_cached(const Descriptor& descriptor, std::span<uint8_t> target, int64_t position);

// The same where the system can tell, and otherwise an ordinary read. Windows reads nothing.
size_t read_unless_slow(const Descriptor& descriptor, std::span<uint8_t> target, int64_t position);

// Whether the system can look `path` up without waiting for a disk or a server.
bool has_cached_path(const char* path);

}  // namespace marquetry
