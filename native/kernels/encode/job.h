// The job contract of ts/backend/encode-contract.ts, which documents each field.
#pragma once

#include "kernels/job.h"

namespace marquetry {

constexpr uint32_t kNoPosition = UINT32_MAX;

using Positions = std::span<const uint32_t>;

struct Ordering {
  Order order = Order::kSigned;
  size_t bit_width = 0;
};

struct PageEnd {
  uint32_t levels = 0;
  uint32_t values = 0;
};

struct EncodeJob {
  PhysicalType physical_type = PhysicalType::kInt32;
  size_t type_length = 0;
  ValuesView values;
  std::optional<Positions> picks;
  size_t max_repetition = 0;
  size_t max_definition = 0;
  std::optional<Bytes> repetition;
  std::optional<Bytes> definition;
  std::span<const PageEnd> page_ends;
  Encoding encoding = Encoding::kPlain;
  size_t dictionary_bytes = INT32_MAX;
  Codec codec = Codec::kUncompressed;
  int level = 0;
  std::optional<Ordering> ordering;
  size_t bloom_blocks = 0;

  size_t width() const { return item_width(physical_type, type_length); }
  bool has_byte_arrays() const { return physical_type == PhysicalType::kByteArray; }
  size_t written_count() const { return picks ? picks->size() : values.count; }
};

struct Bounds {
  uint32_t min = kNoPosition;
  uint32_t max = kNoPosition;
  uint32_t nan_count = 0;
};

// One row of the page table, word for word.
struct EncodedPage {
  uint32_t stored_size;
  uint32_t uncompressed_size;
  uint32_t crc;
  Bounds bounds;
};

struct EncodedChunk {
  Buffer bytes;
  // EncodedPages.
  Buffer pages;
  size_t entry_count = 0;
  std::optional<Buffer> bloom;
};

}  // namespace marquetry
