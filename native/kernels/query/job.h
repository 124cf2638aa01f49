// The contract of ts/backend/query-contract.ts, which documents each field.
#pragma once

#include "kernels/bits.h"

namespace marquetry::query {

constexpr uint32_t kNoRow = UINT32_MAX;
constexpr size_t kWideSumBytes = 40;
constexpr size_t kPartitionBits = 4;

// `check` vouches for the sizes. Offsets and indices are checked as they are used, since a caller may still change
// them.
struct Vector {
  size_t count = 0;
  Order order = Order::kBytes;
  size_t width = 0;
  size_t index_width = 0;
  Bytes bytes;
  std::optional<Bytes> offsets;
  std::optional<Bytes> indices;
  std::optional<Bytes> validity;

  void check() const;

  bool holds_numbers() const { return order <= Order::kFloat; }
  size_t entry_count() const { return indices ? offsets->size() / 4 - 1 : count; }
  bool is_present(size_t slot) const { return !validity || ((*validity)[slot / 8] >> slot % 8 & 1) != 0; }

  bool shares_dictionary(const Vector& other) const {
    const auto is_same = [](Bytes a, Bytes b) { return a.data() == b.data() && a.size() == b.size(); };
    return indices && other.indices && is_same(*offsets, *other.offsets) && is_same(bytes, other.bytes);
  }

  MARQUETRY_INLINE size_t entry_of(size_t slot) const {
    if (!indices) return slot;
    const uint8_t* const at = indices->data() + slot * index_width;
    const size_t entry = index_width == 1 ? *at : index_width == 2 ? load<uint16_t>(at) : load<uint32_t>(at);
    require(entry < entry_count(), Fault::kBadJob);
    return entry;
  }

  MARQUETRY_INLINE Bytes entry(size_t index) const {
    if (!offsets) return {bytes.data() + index * width, width};
    const auto offset_at = [&](size_t i) { return load<uint32_t>(offsets->data() + 4 * i); };
    const uint32_t base = offset_at(0), begin = offset_at(index) - base, end = offset_at(index + 1) - base;
    require(begin <= end && end <= bytes.size(), Fault::kBadJob);
    return {bytes.data() + begin, end - begin};
  }

  MARQUETRY_INLINE Bytes value(size_t slot) const { return entry(entry_of(slot)); }

  // The entries as slots of their own.
  Vector dictionary() const { return {entry_count(), order, width, 0, bytes, offsets, {}, {}}; }
};

// Finds the piece that holds a row.
class Pieces {
 public:
  explicit Pieces(std::vector<Vector> vectors);

  std::span<const Vector> vectors() const { return vectors_; }
  const Vector& operator[](size_t piece) const { return vectors_[piece]; }
  size_t row_count() const { return starts_.back(); }
  size_t start_of(size_t piece) const { return starts_[piece]; }
  bool has_validity() const;
  bool all_have_indices() const;
  // Refuses pieces that differ in order or width, or in having offsets.
  void check_alike() const;

  // `row` is below `row_count`.
  MARQUETRY_INLINE size_t piece_of(size_t row) const {
    size_t piece = first_piece_of_stretch_[row >> stretch_bits_];
    while (row >= starts_[piece + 1]) ++piece;
    return piece;
  }

  // Calls `visit(piece, begin, end)` for each run of the ascending `rows` that lies in one piece.
  template <class Visit>
  void for_each_piece(std::span<const uint32_t> rows, Visit visit) const {
    for (size_t begin = 0, end; begin < rows.size(); begin = end) {
      const size_t piece = piece_of(rows[begin]);
      end = size_t(std::lower_bound(rows.begin() + ptrdiff_t(begin), rows.end(), starts_[piece + 1]) - rows.begin());
      visit(piece, begin, end);
    }
  }

 private:
  std::vector<Vector> vectors_;
  std::vector<size_t> starts_;
  std::vector<uint32_t> first_piece_of_stretch_;
  size_t stretch_bits_ = 0;
};

// Numbers the entries of all the dictionaries of some pieces.
struct EntryNumbers {
  explicit EntryNumbers(const Pieces& pieces);

  // The number of each piece's entry 0.
  std::vector<size_t> firsts;
  size_t count = 0;
};

struct OwnedVector {
  size_t count = 0;
  Order order = Order::kBytes;
  size_t width = 0;
  Buffer bytes = {};
  std::optional<Buffer> offsets = {};
  std::optional<Buffer> indices = {};
  std::optional<Buffer> validity = {};
};

enum class Reduction : uint32_t { kCount = 0, kSum = 1, kMin = 2, kMax = 3 };

struct GroupValue {
  Reduction reduction;
  Pieces pieces;
};

struct GroupJob {
  std::vector<size_t> row_counts;
  std::vector<Pieces> keys;
  std::vector<GroupValue> values;
  size_t most_unsplit = 0;
};

struct Groups {
  size_t count = 0;
  std::vector<OwnedVector> keys;
  std::vector<OwnedVector> values;
};

struct SortKey {
  bool is_descending = false;
  bool has_nulls_first = false;
  Pieces pieces;
};

struct SortJob {
  size_t row_count = 0;
  size_t limit = 0;
  std::vector<SortKey> keys;
};

// Items in the allocator's reused memory, which is much quicker to touch than that of a large std::vector.
template <class T>
class Array {
 public:
  Array() = default;
  // With any content.
  explicit Array(size_t size) { buffer_.extend<T>(size); }
  Array(size_t size, T value) { grow_to(size, value); }

  size_t size() const { return buffer_.size() / sizeof(T); }
  T* data() const { return buffer_.as<T>(); }
  T& operator[](size_t index) const { return data()[index]; }
  std::span<T> span() const { return {data(), size()}; }
  void push(T value) { *buffer_.extend<T>(1) = value; }
  Buffer take() { return std::move(buffer_); }

  void grow_to(size_t new_size, T value) {
    if (const size_t old_size = size(); new_size > old_size) {
      std::fill_n(buffer_.extend<T>(new_size - old_size), new_size - old_size, value);
    }
  }

 private:
  Buffer buffer_;
};

// Calls `visit(i)` for each `i` below `count` whose slot `first + i` is not null.
template <class Visit>
MARQUETRY_INLINE void for_each_present(const Vector& vector, size_t first, size_t count, Visit visit) {
  if (!vector.validity) {
    for (size_t i = 0; i < count; ++i) visit(i);
    return;
  }
  for (size_t at = 0; at < count; at += 64) {
    uint64_t rest = read_bits(*vector.validity, first + at, std::min<size_t>(64, count - at));
    for (; rest != 0; rest &= rest - 1) visit(at + size_t(std::countr_zero(rest)));
  }
}

// Null if `is_present` holds for every slot.
template <class IsPresent>
std::optional<Buffer> validity_of(size_t count, IsPresent is_present) {
  Array<uint8_t> bitmap(bytes_for(count), 0);
  bool has_null = false;
  for (size_t slot = 0; slot < count; ++slot) {
    const bool is_set = is_present(slot);
    bitmap[slot / 8] |= static_cast<uint8_t>(is_set << slot % 8);
    has_null |= !is_set;
  }
  return has_null ? std::optional(bitmap.take()) : std::nullopt;
}

}  // namespace marquetry::query
