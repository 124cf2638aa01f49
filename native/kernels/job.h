// The job contract of ts/backend/contract.ts, which documents each field.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "runtime/buffer.h"

namespace marquetry {

using Bytes = std::span<const uint8_t>;

enum class PhysicalType : uint32_t {
  kBoolean = 0,
  kInt32 = 1,
  kInt64 = 2,
  kInt96 = 3,
  kFloat = 4,
  kDouble = 5,
  kByteArray = 6,
  kFixedLenByteArray = 7,
};

// 0 for byte arrays. A boolean is a byte while kernels work on it.
constexpr size_t item_width(PhysicalType type, size_t type_length) {
  switch (type) {
    case PhysicalType::kBoolean:
      return 1;
    case PhysicalType::kInt32:
    case PhysicalType::kFloat:
      return 4;
    case PhysicalType::kInt64:
    case PhysicalType::kDouble:
      return 8;
    case PhysicalType::kInt96:
      return 12;
    case PhysicalType::kFixedLenByteArray:
      return type_length;
    default:
      return 0;
  }
}

enum class Repetition : uint8_t { kOptional = 1, kRepeated = 2 };

enum class Encoding : uint32_t {
  kPlain = 0,
  kPlainDictionary = 2,
  kRle = 3,
  kDeltaBinaryPacked = 5,
  kDeltaLengthByteArray = 6,
  kDeltaByteArray = 7,
  kRleDictionary = 8,
  kByteStreamSplit = 9,
};

enum class Codec : uint32_t { kUncompressed = 0, kSnappy = 1, kGzip = 2, kLz4 = 5, kZstd = 6, kLz4Raw = 7 };

enum class PageType : uint32_t { kDataPage = 0, kDictionaryPage = 2, kDataPageV2 = 3 };

enum class PageFlag : uint32_t {
  kCompressed = 1,
  kHasCrc = 2,
  kBitPackedRepetition = 4,
  kBitPackedDefinition = 8,
  kAfterGap = 16,
};

enum class Fault : uint32_t {
  kBadJob = 1,
  kCrcMismatch = 2,
  kBadCompression = 3,
  kBadLevels = 4,
  kBadValues = 5,
  kBadDictionaryIndex = 6,
  kUnsupportedEncoding = 7,
  kInvalidUtf8 = 8,
  kTooLarge = 9,
  kOutOfMemory = 10,
};

struct KernelFault {
  Fault fault;
  int32_t page = -1;
};

inline void require(bool condition, Fault fault) {
  if (!condition) [[unlikely]] {
    throw KernelFault{fault};
  }
}

// One row of the page table, word for word.
struct Page {
  PageType type;
  Encoding encoding;
  uint32_t input;
  uint32_t byte_offset;
  uint32_t stored_size;
  uint32_t uncompressed_size;
  uint32_t level_count;
  uint32_t repetition_size;
  uint32_t definition_size;
  uint32_t crc;
  uint32_t flags;

  bool has(PageFlag flag) const { return (flags & static_cast<uint32_t>(flag)) != 0; }
  size_t decoded_size() const { return has(PageFlag::kCompressed) ? uncompressed_size : stored_size; }
  bool has_indices() const { return encoding == Encoding::kRleDictionary || encoding == Encoding::kPlainDictionary; }
};

struct ValuesView {
  size_t count = 0;
  Bytes bytes;
  std::span<const int32_t> offsets;
};

enum class Order : uint32_t { kSigned = 0, kUnsigned = 1, kFloat = 2, kBytes = 3, kDecimal = 4, kInt96 = 5 };

struct Predicate {
  Order order = Order::kSigned;
  size_t bit_width = 0;
  ValuesView cuts;
  bool starts_inside = false;
  bool matches_nan = false;
};

struct DecodeJob {
  std::vector<Bytes> inputs;
  std::span<const Page> pages;
  Codec codec = Codec::kUncompressed;
  PhysicalType physical_type = PhysicalType::kInt32;
  size_t type_length = 0;
  std::span<const Repetition> nesting;
  bool utf8 = false;
  std::optional<ValuesView> dictionary;
  size_t skip_rows = 0;
  size_t row_count = 0;
  std::optional<Bytes> selection;
  size_t byte_limit = INT32_MAX;
  std::optional<Predicate> predicate;
};

struct Values {
  size_t count = 0;
  Buffer bytes;
  std::optional<Buffer> offsets;
};

struct DecodedLevel {
  size_t slot_count = 0;
  size_t null_count = 0;
  std::optional<Buffer> validity;
  std::optional<Buffer> offsets;
};

struct DecodedRun {
  size_t started_rows = 0;
  std::vector<DecodedLevel> levels;
  std::optional<Values> values;
  std::optional<Buffer> indices;
  size_t index_width = 0;
};

}  // namespace marquetry
