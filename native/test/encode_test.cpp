// Round trips for the sanitizers and the other architecture. The JavaScript suite holds the bytes to the reference.
#include <algorithm>

#include "kernels/chunk.h"
#include "kernels/encode/chunk.h"
#include "kernels/encode/codec.h"
#include "test/harness.h"

namespace marquetry::test {
namespace {

// Values in memory of their exact size, so that a sanitizer sees any read past them.
struct Model {
  size_t count;
  ByteVector bytes;
  std::vector<int32_t> offsets{0};

  Model(size_t value_count, size_t width) : count(value_count) {
    const size_t varying = random_below(9), spread = 1 + random_below(256);
    for (size_t i = 0; i < count; ++i) {
      const size_t size = width > 0 ? width : random_below(40);
      for (size_t k = 0; k < size; ++k) bytes.push_back(k % 16 < varying ? random_below(spread) : 7);
      offsets.push_back(static_cast<int32_t>(bytes.size()));
    }
    bytes.shrink_to_fit();
  }

  Bytes operator[](size_t i) const { return Bytes(bytes).subspan(offsets[i], offsets[i + 1] - offsets[i]); }
};

ByteVector decoded_bytes(const EncodeJob& job, const EncodedChunk& chunk) {
  std::vector<Page> pages;
  uint32_t offset = 0;
  for (size_t i = 0; i < chunk.pages.size() / sizeof(EncodedPage); ++i) {
    const EncodedPage& page = chunk.pages.as<EncodedPage>()[i];
    const bool is_dictionary = i == 0 && job.encoding == Encoding::kRleDictionary;
    const auto count = static_cast<uint32_t>(is_dictionary ? chunk.entry_count : job.written_count());
    const uint32_t flags = uint32_t(PageFlag::kCompressed) | uint32_t(PageFlag::kHasCrc);
    pages.push_back({is_dictionary ? PageType::kDictionaryPage : PageType::kDataPage, job.encoding, 0, offset,
                     page.stored_size, page.uncompressed_size, count, 0, 0, page.crc, flags});
    offset += page.stored_size;
  }
  DecodeJob back;
  back.inputs = {chunk.bytes.span()};
  back.pages = pages;
  back.codec = job.codec;
  back.physical_type = job.physical_type;
  back.type_length = job.type_length;
  back.row_count = job.written_count();
  const DecodedRun run = decode_run(back);
  const Bytes bytes = run.values->bytes.span();
  if (!run.indices) return {bytes.begin(), bytes.end()};
  ByteVector expanded;
  for (size_t i = 0; i < back.row_count; ++i) {
    const size_t index = run.index_width == 1 ? run.indices->data()[i] : run.indices->as<uint16_t>()[i];
    const int32_t* const entry = run.values->offsets->as<int32_t>() + index;
    expanded.insert(expanded.end(), bytes.begin() + entry[0], bytes.begin() + entry[1]);
  }
  return expanded;
}

void expect_round_trip(PhysicalType type, Ordering ordering, Encoding encoding) {
  EncodeJob job;
  job.physical_type = type;
  job.type_length = 1 + random_below(20);
  const Model model(1 + random_below(random_below(2) == 0 ? 20 : 700), job.width());
  job.values = {model.count, model.bytes, {}};
  if (job.has_byte_arrays()) job.values.offsets = model.offsets;
  std::vector<uint32_t> picks(random_below(700));
  for (uint32_t& pick : picks) pick = random_below(model.count);
  if (random_below(2) == 0) job.picks = picks;
  const PageEnd end{uint32_t(job.written_count()), uint32_t(job.written_count())};
  job.page_ends = {&end, 1};
  job.encoding = encoding;
  job.codec = encode::kCodecs[random_below(std::size(encode::kCodecs))];
  job.ordering = ordering;
  job.bloom_blocks = random_below(3);

  ByteVector expected;
  for (size_t i = 0; i < job.written_count(); ++i) {
    std::ranges::copy(model[job.picks ? picks[i] : i], std::back_inserter(expected));
  }
  expect(decoded_bytes(job, encode_chunk(job)) == expected, "encoding " + std::to_string(uint32_t(encoding)));
}

void expect_round_trips(PhysicalType type, Ordering ordering, std::initializer_list<Encoding> special) {
  for (size_t round = 0; round < 60; ++round) {
    expect_round_trip(type, ordering, Encoding::kPlain);
    expect_round_trip(type, ordering, Encoding::kRleDictionary);
    for (const Encoding encoding : special) expect_round_trip(type, ordering, encoding);
  }
}

const Test encoded_chunks("encoded chunks decode to their values", [] {
  using enum Encoding;
  expect_round_trips(PhysicalType::kInt32, {Order::kUnsigned, 16}, {kDeltaBinaryPacked, kByteStreamSplit});
  expect_round_trips(PhysicalType::kInt64, {Order::kSigned, 64}, {kDeltaBinaryPacked, kByteStreamSplit});
  expect_round_trips(PhysicalType::kDouble, {Order::kFloat, 64}, {kByteStreamSplit});
  expect_round_trips(PhysicalType::kInt96, {Order::kInt96, 0}, {});
  expect_round_trips(PhysicalType::kFixedLenByteArray, {Order::kDecimal, 0}, {kDeltaByteArray, kByteStreamSplit});
  expect_round_trips(PhysicalType::kByteArray, {Order::kBytes, 0}, {kDeltaLengthByteArray, kDeltaByteArray});
});

}  // namespace
}  // namespace marquetry::test
