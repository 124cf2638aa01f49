#include "stored/stored_chunk.h"

#include "kernels/chunk.h"
#include "stored/wanted_pages.h"

namespace marquetry {
namespace {

DecodedRun decode_pages(const ChunkJob& job, Bytes stored, std::span<const Page> pages) {
  for (const Page& page : pages) {
    const double claimed = std::max<double>(page.decoded_size(), page.level_count * job.bytes_per_level);
    require(claimed <= job.page_limit, Fault::kTooLarge);
  }
  DecodeJob column = job.column;
  column.inputs = {stored};
  column.pages = pages;
  return decode_run(column);
}

}  // namespace

DecodedChunk decode_chunk(const ChunkJob& job, bool may_wait) {
  size_t bytes_read = 0;
  const auto read = [&](size_t position, std::span<uint8_t> target) {
    const int64_t byte_offset = job.byte_offset + static_cast<int64_t>(position);
    const size_t size = (may_wait ? read_unless_slow : read_cached)(job.descriptor, target, byte_offset);
    require(size == target.size(), Fault::kBadJob);
    bytes_read += size;
  };
  if (job.is_partial) {
    require(job.column.inputs.empty(), Fault::kBadJob);
    const WantedPages wanted = read_wanted_pages(job.column, job.stated, job.byte_length, read);
    return {decode_pages(job, wanted.stored.span(), wanted.table), wanted.data_page_count, wanted.skipped_page_count,
            bytes_read};
  }
  Buffer stored;
  if (job.column.inputs.empty()) read(0, {stored.extend(job.byte_length), job.byte_length});
  const Bytes chunk = job.column.inputs.empty() ? stored.span() : job.column.inputs[0];
  const std::vector<Page> pages = read_page_headers(chunk, job.stated);
  return {decode_pages(job, chunk, pages), pages.size() - (pages[0].type == PageType::kDictionaryPage)};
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
