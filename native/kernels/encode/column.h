#pragma once

#include "kernels/encode/job.h"
#include "kernels/values.h"

namespace marquetry::encode {

// Some of a checked job's values, in the order in which they are written.
class Column {
 public:
  explicit Column(const EncodeJob& job)
      : bytes_(job.values.bytes),
        offsets_(job.has_byte_arrays() ? job.values.offsets.data() : nullptr),
        width_(job.width()),
        position_count_(job.values.count),
        picks_(job.picks ? job.picks->data() : nullptr),
        size_(job.written_count()) {}

  Column slice(size_t begin, size_t end) const {
    Column part = *this;
    part.first_ += begin;
    part.size_ = end - begin;
    return part;
  }

  // The job's values at `positions`.
  Column at(Positions positions) const {
    Column other = *this;
    other.picks_ = positions.data();
    other.first_ = 0;
    other.size_ = positions.size();
    return other;
  }

  size_t size() const { return size_; }
  bool holds_byte_arrays() const { return offsets_ != nullptr; }
  size_t width() const { return width_; }
  // How many values the job has to pick from.
  size_t position_count() const { return position_count_; }
  // Empty for a job without picks.
  Positions picks() const { return picks_ ? Positions(picks_ + first_, size_) : Positions(); }
  uint32_t position(size_t index) const { return picks_ ? picks_[first_ + index] : uint32_t(first_ + index); }

  Bytes operator[](size_t index) const {
    const size_t at = position(index);
    if (offsets_) return {bytes_.data() + offsets_[at], static_cast<size_t>(offsets_[at + 1] - offsets_[at])};
    return {bytes_.data() + at * width_, width_};
  }

  // `T` has the width of an item.
  template <class T>
  T item(size_t index) const {
    return load<T>(bytes_.data() + size_t{position(index)} * sizeof(T));
  }

  // Of all the values together, without lengths. Throws kTooLarge if no page can hold them.
  size_t byte_size() const;

  // Copies a value, or its end, into a Buffer, and returns the end of the copy.
  uint8_t* copy(Bytes value, uint8_t* to) const {
    copy_byte_array(to, value.data(), value.size(), bytes_.data() + bytes_.size());
    return to + value.size();
  }

  // The items side by side: in place, or else in `scratch`. Not for byte arrays.
  Bytes items(Buffer& scratch) const;

 private:
  Bytes bytes_;
  const int32_t* offsets_;
  size_t width_;
  size_t position_count_;
  const uint32_t* picks_;
  size_t first_ = 0;
  size_t size_;
};

}  // namespace marquetry::encode
