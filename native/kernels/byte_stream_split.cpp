#include "kernels/byte_stream_split.h"

namespace marquetry {
namespace {

// Compilers turn this into vector interleaves where `width` is a constant.
MARQUETRY_INLINE void interleave(const uint8_t* __restrict streams, size_t stream_size, size_t width, size_t count,
                                 uint8_t* __restrict out) {
  for (size_t i = 0; i < count; ++i) {
    for (size_t stream = 0; stream < width; ++stream) out[i * width + stream] = streams[stream * stream_size + i];
  }
}

class ByteStreamSplit final : public ValueDecoder {
 public:
  ByteStreamSplit(Bytes bytes, size_t width)
      : bytes_(bytes), width_(width), stream_size_(width == 0 ? 0 : bytes.size() / width) {}

  void read(size_t count, ValueBuilder& out) override {
    skip(count);
    uint8_t* const items = out.extend_items(count);
    if (width_ == 0) return;
    const uint8_t* const streams = bytes_.data() + (position_ - count);
    const auto typed = [&]<class T>(T) { interleave(streams, stream_size_, sizeof(T), count, items); };
    if (!with_item_type(width_, typed)) interleave(streams, stream_size_, width_, count, items);
  }

  void skip(size_t count) override {
    position_ += count;
    require(position_ * width_ <= bytes_.size(), Fault::kBadValues);
  }

  void check_value_count(size_t value_count) const override {
    require(value_count * width_ == bytes_.size(), Fault::kBadValues);
  }

 private:
  Bytes bytes_;
  size_t width_;
  size_t stream_size_;
  size_t position_ = 0;
};

}  // namespace

std::unique_ptr<ValueDecoder> open_byte_stream_split(Bytes bytes, size_t width) {
  return std::make_unique<ByteStreamSplit>(bytes, width);
}

}  // namespace marquetry
