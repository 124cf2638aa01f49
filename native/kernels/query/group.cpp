#include "kernels/query/group.h"

#include <numeric>

#include "kernels/query/accumulator.h"
#include "kernels/query/gather.h"
#include "kernels/query/group_ids.h"
#include "kernels/query/partition.h"

namespace marquetry::query {
namespace {

using Accumulators = std::vector<std::unique_ptr<Accumulator>>;

void check_row_counts(const GroupJob& job, const Pieces& pieces, bool may_be_empty) {
  require(pieces.vectors().size() == job.row_counts.size(), Fault::kBadJob);
  for (size_t piece = 0; piece < job.row_counts.size(); ++piece) {
    require(pieces[piece].count == job.row_counts[piece] || (may_be_empty && pieces[piece].count == 0), Fault::kBadJob);
  }
}

std::unique_ptr<Accumulator> accumulator_of(const GroupValue& value) {
  require(value.reduction <= Reduction::kMax, Fault::kBadJob);
  if (value.reduction == Reduction::kCount) return count_of(value.pieces);
  if (value.reduction == Reduction::kSum) return sum_of(value.pieces);
  return extreme_of(value.pieces, value.reduction == Reduction::kMax);
}

// Returns the first row of each group.
Array<uint32_t> accumulate(const GroupJob& job, const Accumulators& accumulators) {
  const size_t row_count = std::accumulate(job.row_counts.begin(), job.row_counts.end(), size_t{0});
  require(row_count < kNoRow, Fault::kBadJob);
  std::optional<GroupIds> group_ids;
  if (!job.keys.empty()) group_ids.emplace(job.keys, row_count);
  Array<uint32_t> first_rows(group_ids || row_count == 0 ? 0 : 1, 0);
  uint32_t ids[kBlockSize];
  for (size_t piece = 0, start = 0; piece < job.row_counts.size(); start += job.row_counts[piece++]) {
    for (size_t first = 0; first < job.row_counts[piece]; first += kBlockSize) {
      const Block block{piece, first, std::min(kBlockSize, job.row_counts[piece] - first), group_ids ? ids : nullptr};
      if (group_ids) {
        group_ids->assign(piece, first, block.count, ids);
        const size_t group_count = group_ids->count();
        size_t found = first_rows.size();
        first_rows.grow_to(group_count, 0);
        for (size_t i = 0; found < group_count; found += ids[i++] == found) {
          first_rows[found] = static_cast<uint32_t>(start + first + i);
        }
      }
      for (size_t value = 0; value < accumulators.size(); ++value) {
        accumulators[value]->grow_to(first_rows.size());
        if (job.values[value].pieces[piece].count > 0) accumulators[value]->add(block);
      }
    }
  }
  return first_rows;
}

}  // namespace

std::vector<Groups> group(const GroupJob& job) {
  Accumulators accumulators;
  for (const Pieces& pieces : job.keys) check_row_counts(job, pieces, false);
  for (const GroupValue& value : job.values) {
    check_row_counts(job, value.pieces, true);
    accumulators.push_back(accumulator_of(value));
  }
  const Array<uint32_t> first_rows = accumulate(job, accumulators);

  const size_t group_count = first_rows.size();
  const bool is_split = group_count > job.most_unsplit;
  const auto partitions = is_split ? partitions_of(job.keys, first_rows.span()) : Array<uint32_t>(group_count, 0);
  std::array<size_t, kPartitionCount + 1> starts = {};
  for (const uint32_t partition : partitions.span()) ++starts[partition + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  const Array<uint32_t> groups(group_count), rows(group_count);
  auto ends = starts;
  for (uint32_t id = 0; id < group_count; ++id) {
    const size_t at = ends[partitions[id]]++;
    groups[at] = id;
    rows[at] = first_rows[id];
  }

  std::vector<Groups> results(is_split ? kPartitionCount : 1);
  for (size_t partition = 0; partition < results.size(); ++partition) {
    auto& [count, keys, values] = results[partition];
    const size_t start = starts[partition];
    count = ends[partition] - start;
    for (const Pieces& pieces : job.keys) keys.push_back(gather(pieces, rows.span().subspan(start, count)));
    for (const auto& each : accumulators) values.push_back(each->result(groups.span().subspan(start, count)));
  }
  return results;
}

}  // namespace marquetry::query
