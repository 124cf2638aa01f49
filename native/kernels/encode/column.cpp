#include "kernels/encode/column.h"

namespace marquetry::encode {

size_t Column::byte_size() const {
  size_t total = size_ * width_;
  if (offsets_ && !picks_) total = offsets_[first_ + size_] - offsets_[first_];
  if (offsets_) {
    for (const size_t at : picks()) total += offsets_[at + 1] - offsets_[at];
  }
  require(total <= INT32_MAX, Fault::kTooLarge);
  return total;
}

Bytes Column::items(Buffer& scratch) const {
  if (!picks_) return bytes_.subspan(first_ * width_, byte_size());
  scratch.set_size(0);
  uint8_t* const out = scratch.extend(byte_size());
  const bool is_done = with_item_type(width_, [out, column = *this]<class T>(T) {
    for (size_t i = 0; i < column.size(); ++i) store(out + i * sizeof(T), column.item<T>(i));
  });
  for (size_t i = 0; !is_done && i < size_; ++i) copy((*this)[i], out + i * width_);
  return scratch.span();
}

}  // namespace marquetry::encode
