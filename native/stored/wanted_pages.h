// Reads from a file only those pages of a chunk that hold wanted rows.
#pragma once

#include "stored/page_headers.h"

namespace marquetry {

// With more pages, an offset index finds the wanted ones sooner. The same number is in ts/backend/chunk-contract.ts.
constexpr size_t kMaxWalkedPages = 128;

// Fills `target` from a position in the chunk, or throws.
using ReadChunk = std::function<void(size_t position, std::span<uint8_t> target)>;

struct WantedPages {
  // Points into `stored`. A page without wanted rows is listed with no bytes, so that later rows keep their numbers.
  std::vector<Page> table;
  Buffer stored;
  size_t data_page_count = 0;
  size_t skipped_page_count = 0;
};

// For a column outside any list. All the headers are read, since a wrong count in one shows only in their total.
WantedPages read_wanted_pages(const DecodeJob& column, const StatedPages& stated, size_t chunk_size,
                              const ReadChunk& read);

}  // namespace marquetry
