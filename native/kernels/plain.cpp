#include "kernels/plain.h"

#include "kernels/hybrid.h"

namespace marquetry {
namespace {

class PlainItems final : public ValueDecoder {
 public:
  PlainItems(Bytes bytes, size_t width) : reader_(bytes, Fault::kBadValues), width_(width) {}

  void read(size_t count, ValueBuilder& out) override {
    const Bytes items = reader_.take(count * width_);
    std::copy(items.begin(), items.end(), out.extend_items(count));
  }

  void skip(size_t count) override { reader_.take(count * width_); }

 private:
  ByteReader reader_;
  size_t width_;
};

class PlainBooleans final : public ValueDecoder {
 public:
  explicit PlainBooleans(Bytes bytes) : bytes_(bytes) {}

  void read(size_t count, ValueBuilder& out) override {
    skip(count);
    unpack(bytes_, 1, position_ - count, count, out.extend_items(count));
  }

  void skip(size_t count) override {
    position_ += count;
    require(bytes_for(position_) <= bytes_.size(), Fault::kBadValues);
  }

 private:
  Bytes bytes_;
  size_t position_ = 0;
};

class PlainByteArrays final : public ValueDecoder {
 public:
  explicit PlainByteArrays(Bytes bytes) : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  void read(size_t count, ValueBuilder& out) override {
    // The values are no longer than the rest of the page, so their exact size can wait until they are copied.
    uint8_t* const first = out.bytes().reserve(static_cast<size_t>(end_ - next_));
    const ValueBuilder::ByteArrays added = out.extend_byte_arrays(count, 0);
    const uint8_t* const end = end_;
    size_t size = 0;
    walk(count, [&](size_t i, const uint8_t* value, size_t length) {
      if (length <= kPlainCopySize && static_cast<size_t>(end - value) >= kPlainCopySize) {
        std::memcpy(first + size, value, kPlainCopySize);
      } else {
        std::memmove(first + size, value, length);
      }
      size += length;
      added.ends[i] = static_cast<int32_t>(added.start + size);
    });
    out.extend_byte_arrays(0, size);
  }

  void skip(size_t count) override {
    walk(count, [](size_t, const uint8_t*, size_t) {});
  }

 private:
  template <class Visit>
  void walk(size_t count, Visit visit) {
    const uint8_t* next = next_;
    const uint8_t* const end = end_;
    for (size_t i = 0; i < count; ++i) {
      require(end - next >= 4, Fault::kBadValues);
      const size_t length = load<uint32_t>(next);
      next += 4;
      require(length <= static_cast<size_t>(end - next), Fault::kBadValues);
      visit(i, next, length);
      next += length;
    }
    next_ = next;
  }

  const uint8_t* next_;
  const uint8_t* end_;
};

class RleBooleans final : public ValueDecoder {
 public:
  explicit RleBooleans(Bytes bytes)
      : runs_(ByteReader(bytes, Fault::kBadValues).take_length_prefixed(), 1, Fault::kBadValues) {}

  void read(size_t count, ValueBuilder& out) override {
    require(runs_.read(count, out.extend_items(count)) <= 1, Fault::kBadValues);
  }

  void skip(size_t count) override { runs_.skip(count); }

 private:
  HybridDecoder runs_;
};

}  // namespace

std::unique_ptr<ValueDecoder> open_plain(Bytes bytes, PhysicalType type, size_t width) {
  if (type == PhysicalType::kBoolean) return std::make_unique<PlainBooleans>(bytes);
  if (type == PhysicalType::kByteArray) return std::make_unique<PlainByteArrays>(bytes);
  return std::make_unique<PlainItems>(bytes, width);
}

std::unique_ptr<ValueDecoder> open_rle_booleans(Bytes bytes) { return std::make_unique<RleBooleans>(bytes); }

}  // namespace marquetry
