#include "kernels/delta.h"

namespace marquetry {
namespace {

// A DELTA_BINARY_PACKED stream. Sums wrap, so 32-bit values are the low half of 64-bit ones.
class DeltaStream {
 public:
  explicit DeltaStream(Bytes bytes) : reader_(bytes, Fault::kBadValues) {
    const size_t block_size = reader_.varint32();
    miniblock_count_ = reader_.varint32();
    require(block_size > 0 && miniblock_count_ > 0 && block_size % (8 * miniblock_count_) == 0, Fault::kBadValues);
    miniblock_size_ = block_size / miniblock_count_;
    remaining_ = value_count_ = reader_.varint32();
    last_ = zigzag();
  }

  void check_value_count(size_t value_count) const { require(value_count <= value_count_, Fault::kBadValues); }

  // `count` is at most kBlockSize.
  template <class T>
  void read(size_t count, T* out) {
    require(count <= remaining_, Fault::kBadValues);
    const bool at_start = remaining_ == value_count_;
    remaining_ -= count;
    if (at_start && count > 0) {
      *out++ = static_cast<T>(last_);
      --count;
    }
    while (count > 0) {
      if (position_ == miniblock_end_) start_miniblock();
      const size_t step = std::min(count, miniblock_end_ - position_);
      require((position_ + step) * bit_width_ <= 8 * packed_.size(), Fault::kBadValues);
      add_deltas(step, out);
      position_ += step;
      out += step;
      count -= step;
    }
  }

  // The bytes that follow a stream of which nothing has been read.
  Bytes bytes_after() const {
    DeltaStream stream = *this;
    for (size_t passed = 1; passed < value_count_; passed += miniblock_size_) stream.start_miniblock();
    return stream.reader_.rest();
  }

 private:
  uint64_t zigzag() {
    const uint64_t value = reader_.varint();
    return value >> 1 ^ (0 - (value & 1));
  }

  void start_miniblock() {
    if (bit_widths_.empty()) {
      min_delta_ = zigzag();
      bit_widths_ = reader_.take(miniblock_count_);
    }
    bit_width_ = bit_widths_[0];
    bit_widths_ = bit_widths_.subspan(1);
    require(bit_width_ <= 64, Fault::kBadValues);
    packed_ = reader_.rest();
    reader_.take_up_to(miniblock_size_ / 8 * bit_width_);
    position_ = 0;
    miniblock_end_ = miniblock_size_;
  }

  template <class T>
  void add_deltas(size_t count, T* out) {
    const uint64_t min_delta = min_delta_;
    uint64_t last = last_;
    if (bit_width_ <= 32) {
      uint32_t deltas[kBlockSize];
      unpack(packed_, bit_width_, position_, count, deltas);
      for (size_t i = 0; i < count; ++i) out[i] = static_cast<T>(last += min_delta + deltas[i]);
    } else {
      for (size_t i = 0; i < count; ++i) {
        out[i] = static_cast<T>(last += min_delta + read_bits(packed_, (position_ + i) * bit_width_, bit_width_));
      }
    }
    last_ = last;
  }

  ByteReader reader_;
  size_t miniblock_count_, miniblock_size_, value_count_, remaining_;
  uint64_t last_;
  uint64_t min_delta_ = 0;
  // Of the block's miniblocks that are still to come.
  Bytes bit_widths_;
  unsigned bit_width_ = 0;
  Bytes packed_;
  size_t position_ = 0;
  size_t miniblock_end_ = 0;
};

template <class Step>
void in_blocks(size_t count, Step step) {
  for (size_t done = 0; done < count; done += kBlockSize) step(std::min(kBlockSize, count - done));
}

template <class T>
class DeltaBinaryPacked final : public ValueDecoder {
 public:
  explicit DeltaBinaryPacked(Bytes bytes) : stream_(bytes) {}

  void read(size_t count, ValueBuilder& out) override {
    stream_.read(count, reinterpret_cast<T*>(out.extend_items(count)));
  }

  void skip(size_t count) override {
    T dropped[kBlockSize];
    in_blocks(count, [&](size_t step) { stream_.read(step, dropped); });
  }

  void check_value_count(size_t value_count) const override { stream_.check_value_count(value_count); }

 private:
  DeltaStream stream_;
};

class DeltaLengthByteArray final : public ValueDecoder {
 public:
  explicit DeltaLengthByteArray(Bytes bytes) : lengths_(bytes), contents_(lengths_.bytes_after(), Fault::kBadValues) {}

  // Reads the lengths of up to a block of values, and returns their bytes.
  Bytes take(size_t count, uint32_t* lengths) {
    lengths_.read(count, lengths);
    size_t size = 0;
    for (size_t i = 0; i < count; ++i) size += lengths[i];
    return contents_.take(size);
  }

  void read(size_t count, ValueBuilder& out) override {
    uint32_t lengths[kBlockSize];
    const Bytes contents = take(count, lengths);
    const ValueBuilder::ByteArrays added = out.extend_byte_arrays(count, contents.size());
    std::copy(contents.begin(), contents.end(), added.bytes);
    for (size_t i = 0, end = added.start; i < count; ++i) added.ends[i] = static_cast<int32_t>(end += lengths[i]);
  }

  void skip(size_t count) override {
    uint32_t lengths[kBlockSize];
    in_blocks(count, [&](size_t step) { take(step, lengths); });
  }

  void check_value_count(size_t value_count) const override { lengths_.check_value_count(value_count); }

 private:
  DeltaStream lengths_;
  ByteReader contents_;
};

class DeltaByteArray final : public ValueDecoder {
 public:
  explicit DeltaByteArray(Bytes bytes) : prefix_lengths_(bytes), suffixes_(prefix_lengths_.bytes_after()) {}

  void read(size_t count, ValueBuilder& out) override {
    rebuild(count, [&] { out.append(value_.span()); });
  }

  void skip(size_t count) override {
    in_blocks(count, [&](size_t step) { rebuild(step, [] {}); });
  }

  void check_value_count(size_t value_count) const override {
    prefix_lengths_.check_value_count(value_count);
    suffixes_.check_value_count(value_count);
  }

 private:
  template <class OnValue>
  void rebuild(size_t count, OnValue on_value) {
    uint32_t prefix_lengths[kBlockSize], suffix_lengths[kBlockSize];
    prefix_lengths_.read(count, prefix_lengths);
    const Bytes suffixes = suffixes_.take(count, suffix_lengths);
    const uint8_t* suffix = suffixes.data();
    for (size_t i = 0; i < count; ++i) {
      require(prefix_lengths[i] <= value_.size(), Fault::kBadValues);
      value_.set_size(prefix_lengths[i]);
      copy_byte_array(value_.extend(suffix_lengths[i]), suffix, suffix_lengths[i], suffixes.data() + suffixes.size());
      suffix += suffix_lengths[i];
      on_value();
    }
  }

  DeltaStream prefix_lengths_;
  DeltaLengthByteArray suffixes_;
  Buffer value_;
};

}  // namespace

std::unique_ptr<ValueDecoder> open_delta_binary_packed(Bytes bytes, size_t width) {
  if (width == 4) return std::make_unique<DeltaBinaryPacked<uint32_t>>(bytes);
  return std::make_unique<DeltaBinaryPacked<uint64_t>>(bytes);
}

std::unique_ptr<ValueDecoder> open_delta_length_byte_array(Bytes bytes) {
  return std::make_unique<DeltaLengthByteArray>(bytes);
}

std::unique_ptr<ValueDecoder> open_delta_byte_array(Bytes bytes) { return std::make_unique<DeltaByteArray>(bytes); }

}  // namespace marquetry
