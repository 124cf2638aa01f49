#pragma once

#include "kernels/query/job.h"

namespace marquetry::query {

constexpr size_t kPartitionCount = size_t{1} << kPartitionBits;

// The partition of each of the ascending `rows`, by the hash of ts/reference/query/partition.ts.
Array<uint32_t> partitions_of(std::span<const Pieces> keys, std::span<const uint32_t> rows);

}  // namespace marquetry::query
