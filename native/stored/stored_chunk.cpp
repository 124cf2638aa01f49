#include "stored/stored_chunk.h"

#include "kernels/chunk.h"
#include "runtime/cached_read.h"

namespace marquetry {

DecodedChunk decode_chunk(const ChunkJob& job, bool may_wait) {
  DecodeJob column = job.column;
  Buffer stored;
  if (column.inputs.empty()) {
    stored.extend(job.byte_length);
    const auto read = may_wait ? read_unless_slow : read_cached;
    require(read(job.descriptor, stored.span(), job.byte_offset) == job.byte_length, Fault::kBadJob);
    column.inputs.push_back(stored.span());
  }
  const std::vector<Page> pages = read_page_headers(column.inputs[0], job.stated);
  column.pages = pages;
  return {decode_run(column), pages.size() - (pages[0].type == PageType::kDictionaryPage)};
}

}  // namespace marquetry
