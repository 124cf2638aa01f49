// Reads the ends of many files in one go. The end of a small file is all of it.
#pragma once

#include <string>
#include <vector>

#include "runtime/buffer.h"

namespace marquetry {

struct TailRequest {
  std::string path;
  // If not, no step of the path may be a link. Only Linux can see to that, so other systems leave such a file unread.
  bool follows_links;
};

// As Node's `Stats` has them. The size is -1 for a file that was not read.
struct FileVersion {
  double size = -1;
  double modified_ms = 0;
  bool operator==(const FileVersion&) const = default;
};

struct FileTails {
  // The tails of the files that were read, one after the other.
  Buffer bytes;
  // A `FileVersion` for each request.
  Buffer versions;
};

// Waits for the disk, and holds one descriptor at a time. A file is left unread if it is no regular file, if it changes
// meanwhile, or if any step fails. Windows reads none.
FileTails read_tails(const std::vector<TailRequest>& requests, size_t tail_size);

}  // namespace marquetry
