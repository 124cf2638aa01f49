// A column chunk as one job: read, walked and decoded on one thread, while its bytes are in that core's cache.
// ts/backend/chunk-contract.ts documents the fields.
#pragma once

#include "runtime/cached_read.h"
#include "stored/page_headers.h"

namespace marquetry {

struct ChunkJob {
  // Without pages. Its one input, if it has any, is the chunk.
  DecodeJob column;
  // Whether `column` wants only some of the rows.
  bool is_partial = false;
  StatedPages stated;
  Descriptor descriptor;
  int64_t byte_offset = 0;
  size_t byte_length = 0;
  size_t claimed_bytes = 0;
  double page_limit = UINT32_MAX;
  double bytes_per_level = 0;
};

struct DecodedChunk {
  DecodedRun run;
  size_t data_page_count = 0;
  size_t skipped_page_count = 0;
  size_t bytes_read = 0;
};

// Throws a KernelFault for anything but success. `may_wait` allows a read where the system cannot tell if it would
// wait.
DecodedChunk decode_chunk(const ChunkJob& job, bool may_wait);

using ChunkJobs = std::vector<ChunkJob>;
using DecodedChunks = std::vector<std::optional<DecodedChunk>>;

// That of the largest. Many small chunks take less to decode than to hand to another thread and back.
size_t estimate_cost(const ChunkJobs& jobs);

// A chunk that fails has no result, and the others go on.
DecodedChunks decode_chunks(const ChunkJobs& jobs, bool may_wait);

}  // namespace marquetry
