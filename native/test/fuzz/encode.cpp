// Encodes any job, on the vector and the portable path, and decodes the pages again.
#include <algorithm>

#include "kernels/chunk.h"
#include "kernels/codec.h"
#include "kernels/crc32.h"
#include "kernels/encode/chunk.h"
#include "kernels/encode/column.h"
#include "kernels/hybrid.h"
#include "test/fuzz/harness.h"

namespace marquetry::fuzz {
namespace {

using encode::Column;

EncodeJob read_job(Request& request) {
  const auto [type, type_length, count, max_repetition, max_definition] = request.words<5>();
  const auto [encoding, dictionary_bytes, codec, level, bloom_blocks, order, bit_width] = request.words<7>();
  const auto [has_ordering, has_picks, has_repetition, has_definition] = request.words<4>();
  const auto sizes = request.words<6>();
  EncodeJob job;
  job.physical_type = static_cast<PhysicalType>(type);
  job.type_length = type_length;
  job.values = {count, request.section(sizes[0]), request.section<int32_t>(sizes[1])};
  const Positions picks = request.section<uint32_t>(sizes[2]);
  const Bytes repetition = request.section(sizes[3]), definition = request.section(sizes[4]);
  if (has_picks) job.picks = picks;
  if (has_repetition) job.repetition = repetition;
  if (has_definition) job.definition = definition;
  job.max_repetition = max_repetition;
  job.max_definition = max_definition;
  job.page_ends = request.section<PageEnd>(sizes[5]);
  job.encoding = static_cast<Encoding>(encoding);
  job.dictionary_bytes = dictionary_bytes;
  job.codec = static_cast<Codec>(codec);
  job.level = static_cast<int>(level);
  if (has_ordering) job.ordering = {static_cast<Order>(order), bit_width};
  job.bloom_blocks = bloom_blocks;
  return job;
}

// Any pick may repeat the longest value.
double declared_bytes(const EncodeJob& job, size_t request_size) {
  const double picked = job.picks ? static_cast<double>(job.picks->size()) * job.values.bytes.size() : 0;
  return 3 * (request_size + picked) + 32.0 * job.bloom_blocks;
}

bool agree(const EncodedChunk& a, const EncodedChunk& b) {
  return are_equal(a.bytes, b.bytes) && are_equal(a.pages, b.pages) && a.entry_count == b.entry_count &&
         are_equal(a.bloom, b.bloom);
}

// Levels are checked apart from values, since a job need not make sense as a nested column.
void check_levels(ByteReader& page, const std::optional<Bytes>& given, size_t max, size_t otherwise, PageEnd start,
                  PageEnd end) {
  if (max == 0) return;
  const Bytes runs = page.take(load<uint32_t>(page.take(4).data()));
  HybridDecoder decoder(runs, std::bit_width(max), Fault::kBadLevels);
  uint32_t block[kBlockSize];
  const size_t last = std::min<size_t>(end.levels, start.levels + kManyLevels);
  for (size_t at = start.levels; at < last; at += kBlockSize) {
    const size_t count = std::min(kBlockSize, last - at);
    decoder.read(count, block);
    for (size_t i = 0; i < count; ++i) check(block[i] == (given ? (*given)[at + i] : otherwise), "a level changed");
  }
}

Page page_of(PageType type, Encoding encoding, uint32_t input, Bytes body, size_t count) {
  return {type, encoding, input, 0, uint32_t(body.size()), 0, uint32_t(count), 0, 0, 0, 0};
}

Bytes value_at(const DecodedRun& run, size_t index, const EncodeJob& job) {
  static constexpr uint8_t kBooleans[] = {0, 1};
  const Bytes bytes = run.values->bytes.span();
  if (job.physical_type == PhysicalType::kBoolean) return {&kBooleans[bytes[index / 8] >> index % 8 & 1], 1};
  if (!job.has_byte_arrays()) return bytes.subspan(index * job.width(), job.width());
  if (run.indices) index = read_bits(run.indices->span(), 8 * index * run.index_width, 8 * run.index_width);
  const int32_t* const offsets = run.values->offsets->as<int32_t>();
  return bytes.subspan(offsets[index], offsets[index + 1] - offsets[index]);
}

void check_values(const EncodeJob& job, const Column& values, Bytes body, Bytes dictionary, size_t entry_count) {
  const Page pages[] = {page_of(PageType::kDictionaryPage, Encoding::kPlain, 0, dictionary, entry_count),
                        page_of(PageType::kDataPage, job.encoding, 1, body, values.size())};
  DecodeJob flat;
  flat.inputs = {dictionary, body};
  flat.pages = std::span(pages).subspan(job.encoding == Encoding::kRleDictionary ? 0 : 1);
  flat.physical_type = job.physical_type;
  flat.type_length = job.type_length;
  flat.row_count = values.size();
  const DecodedRun run = decode_run(flat);
  for (size_t i = 0; i < values.size(); ++i)
    check(std::ranges::equal(value_at(run, i, job), values[i]), "a value changed");
}

void check_bounds(const Bounds& bounds, const Column& values, const Column& all) {
  for (const uint32_t position : {bounds.min, bounds.max}) {
    if (position == kNoPosition) continue;
    check(position < all.position_count(), "a bound is past the values");
    const Bytes bound = all.at({&position, 1})[0];
    size_t i = 0;
    while (i < values.size() && !std::ranges::equal(values[i], bound)) ++i;
    check(i < values.size(), "a bound is no value of its page");
  }
}

void check_round_trip(const EncodeJob& job, const EncodedChunk& chunk) {
  ByteReader bodies(chunk.bytes.span(), Fault::kBadJob), table(chunk.pages.span(), Fault::kBadJob);
  EncodedPage row;
  const auto next_page = [&](Buffer& scratch) {
    row = load<EncodedPage>(table.take(sizeof row).data());
    const Bytes stored = bodies.take(row.stored_size);
    check(crc32(stored) == row.crc, "a wrong checksum");
    return Compressed(job.codec, stored, row.uncompressed_size).content(scratch);
  };
  Buffer dictionary_scratch, scratch;
  const Bytes dictionary = job.encoding == Encoding::kRleDictionary ? next_page(dictionary_scratch) : Bytes();
  PageEnd start;
  for (const PageEnd& end : job.page_ends) {
    ByteReader page(next_page(scratch), Fault::kBadLevels);
    check_levels(page, job.repetition, job.max_repetition, 0, start, end);
    check_levels(page, job.definition, job.max_definition, job.max_definition, start, end);
    const Column values = Column(job).slice(start.values, end.values);
    check_values(job, values, page.rest(), dictionary, chunk.entry_count);
    check_bounds(row.bounds, values, Column(job));
    start = end;
  }
  check(bodies.rest().empty() && table.rest().empty(), "bytes that belong to no page");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Request request({data, size});
  EncodeJob job;
  try {
    job = read_job(request);
  } catch (const KernelFault&) {
    return -1;
  }
  if (job.written_count() > kManyLevels) return -1;
  const std::optional<EncodedChunk> chunk = run_on_both_paths(encode_chunk, job, declared_bytes(job, size), agree);
  try {
    if (chunk) check_round_trip(job, *chunk);
  } catch (const KernelFault& thrown) {
    check(thrown.fault == Fault::kOutOfMemory, "the pages do not decode");
  } catch (const std::bad_alloc&) {
    // The harness has refused a large block.
  }
  return 0;
}

}  // namespace marquetry::fuzz
