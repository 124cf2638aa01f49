#include "kernels/encode/check.h"

#include <algorithm>

namespace marquetry::encode {
namespace {

// The loops over values do not stop early, so that they compile to vectors.
template <class T>
bool are_below(std::span<const T> items, size_t limit) {
  T greatest = 0;
  for (const T item : items) greatest = std::max(greatest, item);
  return items.empty() || greatest < limit;
}

bool are_values_sound(const EncodeJob& job) {
  const auto& [count, bytes, offsets] = job.values;
  if (job.physical_type > PhysicalType::kFixedLenByteArray || count > UINT32_MAX) return false;
  if (!job.has_byte_arrays()) {
    const size_t width = job.width();
    if (!offsets.empty() || width == 0 || width > INT32_MAX || count * width > bytes.size()) return false;
    return job.physical_type != PhysicalType::kBoolean || are_below(bytes.first(count), 2);
  }
  if (offsets.size() <= count || offsets[0] < 0) return false;
  uint32_t falls = 0;
  for (size_t i = 0; i < count; ++i) falls |= offsets[i + 1] < offsets[i];
  return falls == 0 && static_cast<size_t>(offsets[count]) <= bytes.size();
}

bool are_levels_sound(const std::optional<Bytes>& levels, size_t max_level, size_t count) {
  return max_level <= UINT8_MAX && (!levels || (levels->size() == count && are_below(*levels, max_level + 1)));
}

bool suits(const Ordering& ordering, size_t width) {
  const bool is_whole = ordering.bit_width == 8 * width;
  switch (ordering.order) {
    case Order::kSigned:
    case Order::kUnsigned:
      if (width == 4) return ordering.bit_width > 0 && ordering.bit_width <= 32;
      return is_whole && (width == 8 || (width == 1 && ordering.order == Order::kUnsigned));
    case Order::kFloat:
      return is_whole && (width == 2 || width == 4 || width == 8);
    case Order::kInt96:
      return width == 12;
    case Order::kBytes:
    case Order::kDecimal:
      return true;
  }
  return false;
}

}  // namespace

void check_job(const EncodeJob& job) {
  PageEnd last;
  for (const PageEnd& end : job.page_ends) {
    require(end.levels >= last.levels && end.values >= last.values, Fault::kBadJob);
    require(end.levels - last.levels <= INT32_MAX, Fault::kBadJob);
    last = end;
  }
  require(last.values == job.written_count() && are_values_sound(job), Fault::kBadJob);
  require(are_levels_sound(job.repetition, job.max_repetition, last.levels), Fault::kBadJob);
  require(are_levels_sound(job.definition, job.max_definition, last.levels), Fault::kBadJob);
  require(!job.picks || are_below(*job.picks, job.values.count), Fault::kBadJob);
  require(!job.ordering || suits(*job.ordering, job.width()), Fault::kBadJob);
}

}  // namespace marquetry::encode
