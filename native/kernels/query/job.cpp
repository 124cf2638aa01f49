#include "kernels/query/job.h"

namespace marquetry::query {

void Vector::check() const {
  const bool is_number_width = width <= 8 && std::has_single_bit(width) && (order != Order::kFloat || width > 1);
  const bool is_bytes = order == Order::kBytes || order == Order::kDecimal;
  require(is_bytes || (!offsets && (holds_numbers() ? is_number_width : order == Order::kInt96 && width == 12)),
          Fault::kBadJob);
  require(!validity || validity->size() >= bytes_for(count), Fault::kBadJob);
  if (indices) {
    const bool is_index_width = index_width == 1 || index_width == 2 || index_width == 4;
    require(offsets && is_index_width && indices->size() / index_width >= count, Fault::kBadJob);
  }
  if (offsets) {
    require(width == 0 && offsets->size() / 4 > (indices ? 0 : count), Fault::kBadJob);
  } else {
    require(bytes.size() >= count * width, Fault::kBadJob);
  }
}

Pieces::Pieces(std::vector<Vector> vectors) : vectors_(std::move(vectors)), starts_{0} {
  for (const Vector& vector : vectors_) starts_.push_back(starts_.back() + vector.count);
  require(!vectors_.empty() && row_count() < kNoRow, Fault::kBadJob);
  // So many stretches that few have the end of a piece in them, since the search past one is a mispredicted branch.
  while (row_count() >> stretch_bits_ > 64 * vectors_.size()) ++stretch_bits_;
  for (size_t row = 0, piece = 0; row < row_count(); row += size_t{1} << stretch_bits_) {
    while (row >= starts_[piece + 1]) ++piece;
    first_piece_of_stretch_.push_back(static_cast<uint32_t>(piece));
  }
}

bool Pieces::has_validity() const {
  return std::any_of(vectors_.begin(), vectors_.end(), [](const Vector& each) { return each.validity.has_value(); });
}

bool Pieces::all_have_indices() const {
  return std::all_of(vectors_.begin(), vectors_.end(), [](const Vector& each) { return each.indices.has_value(); });
}

void Pieces::check_alike() const {
  const Vector& first = vectors_[0];
  for (const Vector& each : vectors_) {
    require(each.order == first.order && each.width == first.width && !each.offsets == !first.offsets, Fault::kBadJob);
  }
}

EntryNumbers::EntryNumbers(const Pieces& pieces) {
  for (size_t piece = 0; piece < pieces.vectors().size(); ++piece) {
    const bool is_shared = piece > 0 && pieces[piece].shares_dictionary(pieces[piece - 1]);
    firsts.push_back(is_shared ? firsts.back() : count);
    if (!is_shared && pieces[piece].indices) count += pieces[piece].entry_count();
  }
}

}  // namespace marquetry::query
