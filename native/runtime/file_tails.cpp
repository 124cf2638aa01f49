#include "runtime/file_tails.h"

#ifdef __linux__
#include <sys/syscall.h>
#endif
#ifndef _WIN32
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <algorithm>

namespace marquetry {
namespace {

#ifdef _WIN32
FileVersion append_tail(const TailRequest&, size_t, Buffer&) { return {}; }
#else
int open_file(const TailRequest& request) {
  if (request.path.find('\0') != std::string::npos) return -1;
  // Without O_NONBLOCK, opening a named pipe waits for a writer.
  constexpr int kFlags = O_RDONLY | O_NONBLOCK | O_CLOEXEC;
  if (request.follows_links) return open(request.path.c_str(), kFlags);
#ifdef SYS_openat2
  // As in <linux/openat2.h>, which older systems lack.
  constexpr uint64_t kResolveNoSymlinks = 0x04;
  const uint64_t how[] = {kFlags, 0, kResolveNoSymlinks};
  return static_cast<int>(syscall(SYS_openat2, AT_FDCWD, request.path.c_str(), how, sizeof(how)));
#else
  return -1;
#endif
}

FileVersion version_of(int descriptor) {
  struct stat status;
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) return {};
#ifdef __APPLE__
  const timespec modified = status.st_mtimespec;
#else
  const timespec modified = status.st_mtim;
#endif
  // Rounds as Node's `mtimeMs` does.
  return {static_cast<double>(status.st_size),
          static_cast<double>(modified.tv_sec) * 1e3 + static_cast<double>(modified.tv_nsec) / 1e6};
}

// `tails` has room for `tail_size` more bytes.
FileVersion append_tail(const TailRequest& request, size_t tail_size, Buffer& tails) {
  const int descriptor = open_file(request);
  if (descriptor < 0) return {};
  const FileVersion version = version_of(descriptor);
  const auto file_size = static_cast<off_t>(version.size);
  const off_t size = std::min(file_size, static_cast<off_t>(tail_size));
  const bool is_read =
      size >= 0 &&
      pread(descriptor, tails.data() + tails.size(), static_cast<size_t>(size), file_size - size) == size &&
      version_of(descriptor) == version;
  close(descriptor);
  if (!is_read) return {};
  tails.set_size(tails.size() + static_cast<size_t>(size));
  return version;
}
#endif

}  // namespace

FileTails read_tails(const std::vector<TailRequest>& requests, size_t tail_size) {
  Buffer room;
  room.reserve(requests.size() * tail_size);
  FileTails tails;
  FileVersion* version = tails.versions.extend<FileVersion>(requests.size());
  for (const TailRequest& request : requests) *version++ = append_tail(request, tail_size, room);
  // Shrinking in place would leave a gap behind each batch, which is too small for the next.
  tails.bytes = Buffer::copy_of(room.span());
  return tails;
}

}  // namespace marquetry
