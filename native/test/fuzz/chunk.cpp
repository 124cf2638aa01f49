// Walks and decodes any column chunk, on the vector and the portable path.
#include "stored/stored_chunk.h"
#include "test/fuzz/harness.h"

namespace marquetry::fuzz {
namespace {

ChunkJob read_job(Request& request) {
  const auto [codec, type, type_length, utf8, level_count, uncompressed_size, row_count, byte_limit, depth] =
      request.words<9>();
  ChunkJob job;
  job.stated = {static_cast<Codec>(codec), level_count, uncompressed_size};
  job.column.codec = job.stated.codec;
  job.column.physical_type = static_cast<PhysicalType>(type);
  job.column.type_length = type_length;
  job.column.utf8 = utf8 != 0;
  job.column.row_count = row_count;
  job.column.byte_limit = byte_limit;
  job.column.nesting = request.section<Repetition>(depth);
  job.column.inputs.push_back(request.last_section());
  return job;
}

DecodedChunk decode(const ChunkJob& job) { return decode_chunk(job, false); }

bool agree(const DecodedChunk& a, const DecodedChunk& b) {
  return a.data_page_count == b.data_page_count && are_equal(a.run, b.run);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Request request({data, size});
  ChunkJob job;
  try {
    job = read_job(request);
  } catch (const KernelFault&) {
    return -1;
  }
  const size_t level_count = job.stated.level_count;
  if (!ends_soon(job.column, level_count)) return -1;
  // The reader holds the job to its limits by the footer alone: so many levels, and as many entries of a dictionary.
  const double bound = declared_bytes(job.column, size + job.stated.uncompressed_size, 2 * level_count);
  if (const auto chunk = run_on_both_paths(decode, job, bound, agree)) {
    check(chunk->run.started_rows <= level_count, "more rows than levels");
    check(chunk->data_page_count > 0 && chunk->data_page_count <= level_count, "a page without levels");
  }
  return 0;
}

}  // namespace marquetry::fuzz
