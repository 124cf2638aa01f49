#include "stored/stored_chunk.h"

#include "kernels/chunk.h"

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
  for (const Page& page : pages) {
    const double claimed = std::max<double>(page.decoded_size(), page.level_count * job.bytes_per_level);
    require(claimed <= job.page_limit, Fault::kTooLarge);
  }
  column.pages = pages;
  return {decode_run(column), pages.size() - (pages[0].type == PageType::kDictionaryPage)};
}

size_t estimate_cost(const ChunkJobs& jobs) {
  size_t largest = 0, total = 0;
  for (const ChunkJob& job : jobs) {
    largest = std::max(largest, job.claimed_bytes);
    total += job.claimed_bytes;
  }
  // The chunks of one small file are not worth a trip to another thread, but a call that many files have filled is.
  return std::max(largest, total / 8);
}

DecodedChunks decode_chunks(const ChunkJobs& jobs, bool may_wait) {
  DecodedChunks chunks(jobs.size());
  for (size_t i = 0; i < jobs.size(); ++i) {
    try {
      chunks[i] = decode_chunk(jobs[i], may_wait);
    } catch (const KernelFault&) {
      // The ordinary jobs find the fault again, and know its page.
    }
  }
  return chunks;
}

}  // namespace marquetry
