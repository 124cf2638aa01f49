#include "runtime/cached_read.h"

#ifdef __linux__
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>
#endif

namespace marquetry {

size_t read_cached([[maybe_unused]] int descriptor, [[maybe_unused]] std::span<uint8_t> target,
                   [[maybe_unused]] int64_t position) {
#ifdef RWF_NOWAIT
  const iovec part{target.data(), target.size()};
  const ssize_t size = preadv2(descriptor, &part, 1, position, RWF_NOWAIT);
  if (size > 0) return static_cast<size_t>(size);
#endif
  return 0;
}

bool has_cached_path([[maybe_unused]] const char* path) {
#ifdef SYS_openat2
  // As in <linux/openat2.h>, which older systems lack.
  constexpr uint64_t kResolveCached = 0x20;
  const uint64_t how[] = {O_PATH | O_CLOEXEC, 0, kResolveCached};
  const long descriptor = syscall(SYS_openat2, AT_FDCWD, path, how, sizeof(how));
  if (descriptor >= 0) return close(static_cast<int>(descriptor)) == 0;
#endif
  return false;
}

}  // namespace marquetry
