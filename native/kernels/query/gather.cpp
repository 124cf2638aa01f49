#include "kernels/query/gather.h"

namespace marquetry::query {
namespace {

// Calls `visit(i, piece, slot)` for each of the rows that is not null.
template <class Visit>
MARQUETRY_INLINE void for_each_value(const Pieces& pieces, std::span<const uint32_t> rows, Visit visit) {
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] == kNoRow) continue;
    const size_t piece = pieces.piece_of(rows[i]), slot = rows[i] - pieces.start_of(piece);
    if (pieces[piece].is_present(slot)) visit(i, piece, slot);
  }
}

// A kWidth of 0 stands for any other.
template <size_t kWidth>
void gather_items(const Pieces& pieces, std::span<const uint32_t> rows, OwnedVector& out) {
  const size_t width = kWidth > 0 ? kWidth : out.width;
  require(rows.size() * width <= UINT32_MAX, Fault::kTooLarge);
  uint8_t* const items = out.bytes.extend(rows.size() * width);
  if (width == 0) return;
  if (out.validity) std::memset(items, 0, rows.size() * width);
  for_each_value(pieces, rows, [&](size_t i, size_t piece, size_t slot) {
    std::memcpy(items + i * width, pieces[piece].bytes.data() + slot * width, width);
  });
}

void join_byte_arrays(std::span<const Bytes> values, OwnedVector& out) {
  Array<uint32_t> offsets(values.size() + 1);
  size_t size = offsets[0] = 0;
  for (size_t i = 0; i < values.size(); ++i) offsets[i + 1] = static_cast<uint32_t>(size += values[i].size());
  require(size <= INT32_MAX, Fault::kTooLarge);
  out.bytes.reserve(size);
  for (const Bytes value : values) out.bytes.append(value);
  out.offsets = offsets.take();
}

void gather_byte_arrays(const Pieces& pieces, std::span<const uint32_t> rows, OwnedVector& out) {
  Array<Bytes> values(rows.size(), {});
  for_each_value(pieces, rows, [&](size_t i, size_t piece, size_t slot) { values[i] = pieces[piece].value(slot); });
  join_byte_arrays(values.span(), out);
}

void gather_entries(const Pieces& pieces, std::span<const uint32_t> rows, OwnedVector& out) {
  const EntryNumbers numbers(pieces);
  Array<uint32_t> index_of_entry(numbers.count, kNoRow), indices(rows.size(), 0);
  Array<Bytes> used;
  for_each_value(pieces, rows, [&](size_t i, size_t piece, size_t slot) {
    const size_t entry = pieces[piece].entry_of(slot);
    uint32_t& index = index_of_entry[numbers.firsts[piece] + entry];
    if (index == kNoRow) {
      index = static_cast<uint32_t>(used.size());
      used.push(pieces[piece].entry(entry));
    }
    indices[i] = index;
  });
  join_byte_arrays(used.span(), out);
  out.indices = indices.take();
}

}  // namespace

OwnedVector gather(const Pieces& pieces, std::span<const uint32_t> rows) {
  pieces.check_alike();
  OwnedVector out{rows.size(), pieces[0].order, pieces[0].width};
  if (pieces.has_validity() || std::find(rows.begin(), rows.end(), kNoRow) != rows.end()) {
    out.validity = validity_of(rows.size(), [&](size_t i) {
      if (rows[i] == kNoRow) return false;
      const size_t piece = pieces.piece_of(rows[i]);
      return pieces[piece].is_present(rows[i] - pieces.start_of(piece));
    });
  }
  const auto gather_values = pieces.all_have_indices() ? gather_entries
                             : pieces[0].offsets       ? gather_byte_arrays
                             : out.width == 4          ? gather_items<4>
                             : out.width == 8          ? gather_items<8>
                                                       : gather_items<0>;
  gather_values(pieces, rows, out);
  return out;
}

}  // namespace marquetry::query
