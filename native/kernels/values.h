// Where decoded values collect, and what every value decoder offers.
#pragma once

#include "kernels/bits.h"

namespace marquetry {

// Items of one width, or byte arrays. Booleans are bytes of 0 or 1 until the job ends.
class ValueBuilder {
 public:
  static ValueBuilder of_items(size_t width) { return ValueBuilder(width, false); }
  static ValueBuilder of_byte_arrays() { return ValueBuilder(0, true); }

  bool holds_byte_arrays() const { return holds_byte_arrays_; }
  size_t width() const { return width_; }
  size_t count() const { return count_; }
  Buffer& bytes() { return bytes_; }
  ValuesView view() const;

  void reserve(size_t count, size_t byte_array_bytes);
  // Called before any byte array is added.
  void limit_bytes(size_t limit) { byte_limit_ = std::min(byte_limit_, limit); }

  // Keeps the memory.
  void clear();

  // Appends `count` items with any content, and returns the first.
  uint8_t* extend_items(size_t count) {
    count_ += count;
    return bytes_.extend(count * width_);
  }

  // Appends `count` byte arrays of `size` bytes in all. The caller writes their bytes and where each one ends.
  struct ByteArrays {
    uint8_t* bytes;
    size_t start;
    int32_t* ends;
  };
  ByteArrays extend_byte_arrays(size_t count, size_t size);

  // Appends a byte array, or an item if `value` has the width of one.
  void append(Bytes value);

  // Of the last `count` items, keeps those with a set bit. Not for byte arrays.
  void compact(const BlockMask& kept, size_t count);

  // Moves the last `value_count` values to the set bits among `slot_count` slots. The others are zero or empty.
  void spread(const BlockMask& present, size_t value_count, size_t slot_count);

  Values finish() &&;
  Values finish_as_bitmap() &&;

 private:
  ValueBuilder(size_t width, bool holds_byte_arrays);

  size_t width_;
  bool holds_byte_arrays_;
  size_t count_ = 0;
  size_t byte_limit_ = INT32_MAX;
  Buffer bytes_;
  Buffer offsets_;
};

// Reads the values section of one page.
class ValueDecoder {
 public:
  virtual ~ValueDecoder() = default;
  // `count` is at most kBlockSize.
  virtual void read(size_t count, ValueBuilder& out) = 0;
  virtual void skip(size_t count) = 0;
  // For the encodings that state how many values they hold: throws unless that suits the page's levels.
  virtual void check_value_count(size_t /*value_count*/) const {}
};

// Calls `visit` with a zero of the unsigned type of `width` bytes. Returns false if there is no such type.
template <class Visit>
bool with_item_type(size_t width, Visit visit) {
  switch (width) {
    case 1:
      return visit(uint8_t{}), true;
    case 2:
      return visit(uint16_t{}), true;
    case 4:
      return visit(uint32_t{}), true;
    case 8:
      return visit(uint64_t{}), true;
    default:
      return false;
  }
}

// Copies into a Buffer, whose padding takes the excess: short values move as one vector where `source_end` allows.
inline void copy_byte_array(uint8_t* to, const uint8_t* from, size_t size, const uint8_t* source_end) {
  if (size <= 32 && source_end - from >= 32) {
    std::memcpy(to, from, 32);
  } else if (size > 0) {
    std::memcpy(to, from, size);
  }
}

}  // namespace marquetry
