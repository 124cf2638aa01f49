// Decodes any job, on the vector and the portable path.
#include <algorithm>

#include "kernels/chunk.h"
#include "kernels/crc32.h"
#include "test/fuzz/harness.h"

namespace marquetry::fuzz {
namespace {

// Without this flag, which kernels do not know, a page is given the right checksum.
constexpr auto kKeepsCrc = static_cast<PageFlag>(32);

size_t level_count(const DecodeJob& job) {
  size_t count = 0;
  for (const Page& page : job.pages) count += page.level_count;
  return count;
}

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

// Whether the job has few levels, or keeps something of each, so that it soon runs out of memory.
bool ends_soon(const DecodeJob& job) {
  const size_t count = level_count(job);
  const auto follows_gap = [](const Page& page) { return page.has(PageFlag::kAfterGap); };
  const bool wants_all = job.skip_rows == 0 && job.row_count >= count && !job.selection && !job.predicate;
  const bool has_width = job.physical_type != PhysicalType::kFixedLenByteArray || job.type_length > 0;
  return count <= kManyLevels || (wants_all && has_width && std::ranges::none_of(job.pages, follows_gap));
}

double declared_bytes(const DecodeJob& job, size_t request_size) {
  double page_bytes = request_size;
  for (const Page& page : job.pages) page_bytes += page.decoded_size();
  const double levels = level_count(job);
  const double slot_bytes = item_width(job.physical_type, job.type_length) + 4 * (job.nesting.size() + 1);
  // Any byte array may repeat the longest one.
  const double repeats = job.physical_type == PhysicalType::kByteArray ? levels * page_bytes : 0;
  return 2 * page_bytes + levels * slot_bytes + std::min<double>(repeats, job.predicate ? INT32_MAX : job.byte_limit);
}

bool agree(const DecodedRun& a, const DecodedRun& b) {
  const auto same_level = [](const DecodedLevel& x, const DecodedLevel& y) {
    return x.slot_count == y.slot_count && x.null_count == y.null_count && are_equal(x.validity, y.validity) &&
           are_equal(x.offsets, y.offsets);
  };
  const bool same_values = a.values && b.values
                               ? a.values->count == b.values->count && are_equal(a.values->bytes, b.values->bytes) &&
                                     are_equal(a.values->offsets, b.values->offsets)
                               : !a.values && !b.values;
  return a.started_rows == b.started_rows && std::ranges::equal(a.levels, b.levels, same_level) && same_values &&
         a.index_width == b.index_width && are_equal(a.indices, b.indices);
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
  if (!ends_soon(job)) return -1;
  run_on_both_paths(decode_run, job, declared_bytes(job, size), agree);
  return 0;
}

}  // namespace marquetry::fuzz
