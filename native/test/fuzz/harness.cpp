#include "test/fuzz/harness.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <new>

#include "runtime/memory.h"
#include "simd/simd.h"

namespace marquetry {
namespace {

constexpr ptrdiff_t kMemorySize = ptrdiff_t{12} << 20;
// Growing doubles a buffer, and holds the old one meanwhile.
constexpr double kGrowthFactor = 4;
constexpr double kSpareBytes = 1 << 20;
constexpr size_t kMaxFilledBytes = size_t{64} << 10;

// Since the start of the run.
ptrdiff_t held_bytes = 0;
double allowed_bytes = 0;
uint8_t filler = 0;

}  // namespace

// These three stand in for runtime/memory.cpp.
std::span<uint8_t> memory::allocate(size_t size) {
  const ptrdiff_t total = held_bytes + static_cast<ptrdiff_t>(size);
  fuzz::check(static_cast<double>(total) <= allowed_bytes, "far more memory than the job declares");
  if (total > kMemorySize) throw std::bad_alloc();
  held_bytes = total;
  auto* const start = static_cast<uint8_t*>(std::malloc(size));
  std::memset(start, filler, std::min(size, kMaxFilledBytes));
  return {start, size};
}

size_t memory::shrink(std::span<uint8_t> block, size_t) { return block.size(); }

void memory::release(std::span<uint8_t> block) noexcept {
  held_bytes -= static_cast<ptrdiff_t>(block.size());
  std::free(block.data());
}

namespace fuzz {

void check(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "FINDING: %s\n", what);
  std::abort();
}

bool are_equal(const Buffer& a, const Buffer& b) { return std::ranges::equal(a.span(), b.span()); }

bool are_equal(const std::optional<Buffer>& a, const std::optional<Buffer>& b) {
  return a && b ? are_equal(*a, *b) : !a && !b;
}

bool are_equal(const DecodedRun& a, const DecodedRun& b) {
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

bool ends_soon(const DecodeJob& job, size_t level_count) {
  const auto follows_gap = [](const Page& page) { return page.has(PageFlag::kAfterGap); };
  const bool wants_all = job.skip_rows == 0 && job.row_count >= level_count && !job.selection && !job.predicate;
  const bool has_width = job.physical_type != PhysicalType::kFixedLenByteArray || job.type_length > 0;
  return level_count <= kManyLevels || (wants_all && has_width && std::ranges::none_of(job.pages, follows_gap));
}

double declared_bytes(const DecodeJob& job, double page_bytes, double level_count) {
  const double slot_bytes = item_width(job.physical_type, job.type_length) + 4 * (job.nesting.size() + 1);
  // Any byte array may repeat the longest one.
  const double repeats = job.physical_type == PhysicalType::kByteArray ? level_count * page_bytes : 0;
  return 2 * page_bytes + level_count * slot_bytes +
         std::min<double>(repeats, job.predicate ? INT32_MAX : job.byte_limit);
}

void start_run(Path path, double declared_bytes) {
  static const simd::Routines fastest = simd::detect();
  check(fastest.unpack8 != simd::kPortable.unpack8, "this processor has no vector path to compare");
  const_cast<simd::Routines&>(simd::active()) = path == Path::kFastest ? fastest : simd::kPortable;
  filler = path == Path::kFastest ? 0x00 : 0xff;
  held_bytes = 0;
  allowed_bytes = kSpareBytes + kGrowthFactor * declared_bytes;
}

}  // namespace fuzz
}  // namespace marquetry
