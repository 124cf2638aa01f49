#pragma once

#include <functional>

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

// The same for a chunk that is not in memory. `bytes_from` is called with each header's position, in order, and gives
// the chunk's bytes from there on, or as many as a header is likely to take.
std::vector<Page> read_page_headers(size_t chunk_size, const StatedPages& stated,
                                    const std::function<Bytes(size_t)>& bytes_from);

}  // namespace marquetry
