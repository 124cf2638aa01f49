#include "runtime/cached_read.h"

#ifdef __linux__
#include <sys/uio.h>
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

}  // namespace marquetry
