// Decodes any job, on the vector and the portable path.
#include "kernels/chunk.h"
#include "kernels/crc32.h"
#include "test/fuzz/harness.h"

namespace marquetry::fuzz {
namespace {

// Without this flag, which kernels do not know, a page is given the right checksum.
constexpr auto kKeepsCrc = static_cast<PageFlag>(32);

DecodeJob read_job(Request& request) {
  const auto [codec, type, type_length, utf8, skip_rows, row_count, byte_limit, result_limit, has_selection,
              has_dictionary, entry_count] = request.words<11>();
  const auto [has_predicate, order, bit_width, starts_inside, matches_nan, cut_count] = request.words<6>();
  const auto sizes = request.words<7>();
  const std::span<Page> pages = request.section<Page>(sizes[0]);
  DecodeJob job;
  job.pages = pages;
  job.codec = static_cast<Codec>(codec);
  job.physical_type = static_cast<PhysicalType>(type);
  job.type_length = type_length;
  job.nesting = request.section<Repetition>(sizes[1]);
  job.utf8 = utf8 != 0;
  job.skip_rows = skip_rows;
  job.row_count = row_count;
  job.byte_limit = byte_limit;
  const Bytes selection = request.section(sizes[2]);
  const ValuesView dictionary{entry_count, request.section(sizes[3]), request.section<int32_t>(sizes[4])};
  const ValuesView cuts{cut_count, request.section(sizes[5]), request.section<int32_t>(sizes[6])};
  if (has_selection) job.selection = selection;
  if (has_dictionary) job.dictionary = dictionary;
  if (has_predicate) job.predicate = {static_cast<Order>(order), bit_width, cuts, starts_inside != 0, matches_nan != 0};
  for (Page& page : pages) {
    page.input = static_cast<uint32_t>(job.inputs.size());
    page.byte_offset = 0;
    job.inputs.push_back(request.section(page.stored_size));
    if (page.has(PageFlag::kHasCrc) && !page.has(kKeepsCrc)) page.crc = crc32(job.inputs.back());
  }
  return job;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Request request({data, size});
  DecodeJob job;
  try {
    job = read_job(request);
  } catch (const KernelFault&) {
    return -1;
  }
  size_t level_count = 0, page_bytes = size;
  for (const Page& page : job.pages) {
    level_count += page.level_count;
    page_bytes += page.decoded_size();
  }
  if (!ends_soon(job, level_count)) return -1;
  run_on_both_paths(decode_run, job, declared_bytes(job, page_bytes, level_count), are_equal);
  return 0;
}

}  // namespace marquetry::fuzz
