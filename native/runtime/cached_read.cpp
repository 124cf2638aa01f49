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

#ifdef SYS_openat2
namespace {

class CachedFile {
 public:
  CachedFile(const char* path, uint64_t flags, bool follows_links = true) {
    // As in <linux/openat2.h>, which older systems lack.
    constexpr uint64_t kResolveCached = 0x20, kResolveNoSymlinks = 0x04;
    const uint64_t how[] = {flags | O_CLOEXEC, 0, kResolveCached | (follows_links ? 0 : kResolveNoSymlinks)};
    descriptor = static_cast<int>(syscall(SYS_openat2, AT_FDCWD, path, how, sizeof(how)));
  }
  CachedFile(const CachedFile&) = delete;
  ~CachedFile() {
    if (descriptor >= 0) close(descriptor);
  }

  int descriptor;
};

// Rounds as Node's `mtimeMs` does.
double modified(const struct stat& status) {
  return static_cast<double>(status.st_mtim.tv_sec) * 1e3 + static_cast<double>(status.st_mtim.tv_nsec) / 1e6;
}

}  // namespace

bool has_cached_path(const char* path) { return CachedFile(path, O_PATH).descriptor >= 0; }

std::optional<FileVersion> read_cached_file(const char* path, std::span<uint8_t> target, bool follows_links) {
  const CachedFile file(path, O_RDONLY | O_NONBLOCK, follows_links);
  struct stat before, after;
  if (file.descriptor < 0 || fstat(file.descriptor, &before) != 0 || !S_ISREG(before.st_mode)) return std::nullopt;
  const auto size = static_cast<size_t>(before.st_size);
  if (size > target.size() || read_without_waiting(file.descriptor, target.first(size), 0) != size) return std::nullopt;
  const bool is_same =
      fstat(file.descriptor, &after) == 0 && after.st_size == before.st_size && modified(after) == modified(before);
  return is_same ? std::optional(FileVersion{size, modified(before)}) : std::nullopt;
}
#else
bool has_cached_path(const char*) { return false; }

std::optional<FileVersion> read_cached_file(const char*, std::span<uint8_t>, bool) { return std::nullopt; }
#endif

}  // namespace marquetry
