#include "runtime/cached_read.h"

#ifdef __linux__
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#endif
#ifndef _WIN32
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <algorithm>
#include <cerrno>

namespace marquetry {

namespace {

size_t read_without_waiting([[maybe_unused]] int number, [[maybe_unused]] std::span<uint8_t> target,
                            [[maybe_unused]] int64_t position) {
#ifdef RWF_NOWAIT
  const iovec part{target.data(), target.size()};
  // musl has the function only since 1.2.5, and an addon that names it would not load on an older one.
  const long size = syscall(SYS_preadv2, number, &part, 1L, position, 0L, RWF_NOWAIT);
  if (size > 0) return static_cast<size_t>(size);
#endif
  return 0;
}

bool is_that_file([[maybe_unused]] const Descriptor& descriptor) {
#ifdef _WIN32
  return false;
#else
  // Converted as Node converts them for `Stats`.
  const auto as_number = [](auto id) { return static_cast<double>(static_cast<uint64_t>(id)); };
  struct stat status;
  return fstat(descriptor.number, &status) == 0 && as_number(status.st_dev) == descriptor.device &&
         as_number(status.st_ino) == descriptor.inode;
#endif
}

}  // namespace

size_t read_cached(const Descriptor& descriptor, std::span<uint8_t> target, int64_t position) {
  if (!is_that_file(descriptor)) return 0;
  const size_t size = read_without_waiting(descriptor.number, target, position);
  return is_that_file(descriptor) ? size : 0;
}

size_t read_unless_slow(const Descriptor& descriptor, std::span<uint8_t> target, int64_t position) {
  if (!is_that_file(descriptor)) return 0;
  errno = ENOSYS;
  size_t size = read_without_waiting(descriptor.number, target, position);
#ifndef _WIN32
  if (size == 0 && errno != EAGAIN)
    size = std::max<ssize_t>(pread(descriptor.number, target.data(), target.size(), position), 0);
#endif
  return is_that_file(descriptor) ? size : 0;
}

bool has_cached_path([[maybe_unused]] const char* path) {
#ifdef SYS_openat2
  // As in <linux/openat2.h>, which older systems lack.
  constexpr uint64_t kResolveCached = 0x20;
  const uint64_t how[] = {O_PATH | O_CLOEXEC, 0, kResolveCached};
  const auto descriptor = static_cast<int>(syscall(SYS_openat2, AT_FDCWD, path, how, sizeof(how)));
  if (descriptor >= 0) close(descriptor);
  return descriptor >= 0;
#else
  return false;
#endif
}

}  // namespace marquetry
