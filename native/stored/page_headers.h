#pragma once

#include "kernels/job.h"

namespace marquetry {

// What the footer says of a chunk's pages.
struct StatedPages {
  Codec codec = Codec::kUncompressed;
  size_t level_count = 0;
  size_t uncompressed_size = 0;
};

// The page table of a whole chunk, as its only input. Throws kBadJob unless the pages are as stated and their headers
// as writers make them: ts/format/page-header.ts knows the quirks, and must agree wherever this gives an answer.
std::vector<Page> read_page_headers(Bytes chunk, const StatedPages& stated);

}  // namespace marquetry
