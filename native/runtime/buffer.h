#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace marquetry {

// Growable bytes with any content. Throws std::bad_alloc.
class Buffer {
 public:
  // This many bytes before the start and past the capacity may be touched, so that loops can move whole vectors.
  static constexpr size_t kPadding = 64;

  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  static Buffer copy_of(std::span<const uint8_t> bytes);

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  std::span<uint8_t> span() const { return {data_, size_}; }

  template <class T>
  T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  // Makes room for `count` more bytes, and returns the end of the content.
  uint8_t* reserve(size_t count) {
    if (data_ == nullptr || count > capacity_ - size_) grow(count);
    return data_ + size_;
  }

  // Appends `count` items with any content, and returns the first.
  template <class T = uint8_t>
  T* extend(size_t count) {
    uint8_t* end = reserve(count * sizeof(T));
    size_ += count * sizeof(T);
    return reinterpret_cast<T*>(end);
  }

  void append(std::span<const uint8_t> bytes);
  // `size` is at most the capacity.
  void set_size(size_t size) { size_ = size; }
  void shrink_to_fit();

 private:
  void grow(size_t count);
  void move_to(size_t capacity);
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  uint8_t* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace marquetry
