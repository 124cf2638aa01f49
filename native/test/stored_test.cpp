// Whole column chunks, from bytes and from a file. test/read/short-cut.test.js has each kind of irregularity.
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "stored/stored_chunk.h"
#include "stored/wanted_pages.h"
#include "test/harness.h"

namespace marquetry::test {
namespace {

constexpr size_t kPageCount = 3, kPageLevels = 5;

// PLAIN V1 pages of INT32. In Thrift, 0x15 is the next field as an i32, and a small number is stored doubled.
ByteVector chunk_of(const ByteVector& items) {
  constexpr uint8_t kSize = 4 * kPageLevels;
  ByteVector chunk;
  for (auto item = items.begin(); item != items.end(); item += kSize) {
    const ByteVector header = {0x15, 0, 0x15, 2 * kSize, 0x15, 2 * kSize, 0x2c, 0x15, 2 * kPageLevels,
                               0x15, 0, 0x15, 6,         0x15, 6,         0,    0};
    std::ranges::copy(header, std::back_inserter(chunk));
    std::copy_n(item, kSize, std::back_inserter(chunk));
  }
  return chunk;
}

ChunkJob job_for(const ByteVector& items) {
  ChunkJob job;
  job.column.row_count = items.size() / 4;
  job.stated = {Codec::kUncompressed, items.size() / 4, items.size()};
  return job;
}

void expect_items(const DecodedChunk& decoded, const ByteVector& items) {
  expect(decoded.data_page_count == kPageCount, "the number of pages");
  expect(std::ranges::equal(decoded.run.values->bytes.span(), items), "the values");
}

const Test from_bytes("a stored chunk is decoded, and given up if it is cut anywhere", [] {
  const ByteVector items = random_bytes(4 * kPageLevels * kPageCount), chunk = chunk_of(items);
  ChunkJob job = job_for(items);
  job.column.inputs = {chunk};
  expect_items(decode_chunk(job, false), items);
  for (auto end = chunk.begin(); end != chunk.end(); ++end) {
    const ByteVector cut(chunk.begin(), end);
    job.column.inputs = {cut};
    expect(fault_of([&] { decode_chunk(job, false); }) == Fault::kBadJob, "a cut at " + std::to_string(cut.size()));
  }
});

const Test wanted("of a stored chunk, only the pages that hold wanted rows are kept", [] {
  const ByteVector items = random_bytes(4 * kPageLevels * kPageCount), chunk = chunk_of(items);
  const auto read = [&](size_t position, std::span<uint8_t> target) {
    expect(position + target.size() <= chunk.size(), "a read within the chunk");
    std::copy_n(chunk.begin() + position, target.size(), target.begin());
  };
  ChunkJob job = job_for(items);
  job.column.row_count = 1;
  for (size_t row = 0; row < kPageLevels * kPageCount; ++row) {
    job.column.skip_rows = row;
    const WantedPages pages = read_wanted_pages(job.column, job.stated, chunk.size(), read);
    expect(pages.data_page_count == 1 && pages.skipped_page_count == kPageCount - 1, "the numbers of pages");
    const Bytes body = Bytes(items).subspan(row / kPageLevels * 4 * kPageLevels, 4 * kPageLevels);
    expect(std::ranges::equal(pages.stored.span(), body), "the page of row " + std::to_string(row));
  }
  const auto read_cut = [&] { read_wanted_pages(job.column, job.stated, chunk.size() - 1, read); };
  expect(fault_of(read_cut) == Fault::kBadJob, "a chunk that ends early");
});

const Test from_file("a stored chunk is read from a file, and given up if that ends early", [] {
  const ByteVector items = random_bytes(4 * kPageLevels * kPageCount), chunk = chunk_of(items);
  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
  std::fputs("PAR1", file.get());
  expect(std::fwrite(chunk.data(), chunk.size(), 1, file.get()) == 1 && std::fflush(file.get()) == 0, "the write");
  ChunkJob job = job_for(items);
  struct stat status;
  expect(fstat(fileno(file.get()), &status) == 0, "the file's status");
  job.descriptor = {fileno(file.get()), static_cast<double>(status.st_dev), static_cast<double>(status.st_ino)};
  job.byte_offset = 4;
  job.byte_length = chunk.size();
  expect_items(decode_chunk(job, true), items);
  ++job.byte_length;
  expect(fault_of([&] { decode_chunk(job, true); }) == Fault::kBadJob, "a byte past the end");
});

}  // namespace
}  // namespace marquetry::test
