#include "runtime/buffer.h"

#include <algorithm>
#include <cstring>
#include <new>

#include "runtime/memory.h"

namespace marquetry {
namespace {

constexpr size_t kOverhead = 2 * Buffer::kPadding;
constexpr size_t kMaxCapacity = size_t{1} << 40;

}  // namespace

Buffer::~Buffer() {
  if (data_ != nullptr) memory::release({data_ - kPadding, capacity_ + kOverhead});
}

Buffer Buffer::copy_of(std::span<const uint8_t> bytes) {
  Buffer copy;
  copy.append(bytes);
  return copy;
}

void Buffer::append(std::span<const uint8_t> bytes) {
  uint8_t* end = extend(bytes.size());
  if (!bytes.empty()) std::memcpy(end, bytes.data(), bytes.size());
}

void Buffer::shrink_to_fit() {
  if (data_ == nullptr) return;
  capacity_ = memory::shrink({data_ - kPadding, capacity_ + kOverhead}, size_ + kOverhead) - kOverhead;
  if (capacity_ / 2 > size_ + kOverhead) move_to(size_);
}

void Buffer::grow(size_t count) {
  if (count > kMaxCapacity) throw std::bad_alloc();
  move_to(std::max(size_ + count, 2 * size_));
}

void Buffer::move_to(size_t capacity) {
  const std::span<uint8_t> block = memory::allocate(capacity + kOverhead);
  Buffer moved;
  moved.data_ = block.data() + kPadding;
  moved.capacity_ = block.size() - kOverhead;
  moved.size_ = size_;
  if (size_ > 0) std::memcpy(moved.data_, data_, size_);
  swap(moved);
}

}  // namespace marquetry
