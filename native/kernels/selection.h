// Which rows a job wants, and the reading of their values alone.
#pragma once

#include <functional>
#include <memory>

#include "kernels/values.h"

namespace marquetry {

class RowSelection {
 public:
  explicit RowSelection(const DecodeJob& job);

  // How many of the `count` rows from `first` are wanted.
  size_t count_wanted(size_t first, size_t count) const;

  // Sets a bit for each wanted row among up to a block of them.
  void mark_wanted(size_t first, size_t count, BlockMask& out) const;

 private:
  size_t begin_;
  size_t end_;
  std::optional<Bytes> bits_;
};

// The values of one page. They are not opened, nor decompressed, until one is wanted.
class SelectiveReader {
 public:
  using Open = std::function<std::unique_ptr<ValueDecoder>()>;

  SelectiveReader(Open open, ValueBuilder& out) : open_(std::move(open)), out_(out) {}

  void read(size_t count);
  void skip(size_t count) {
    value_count_ += count;
    pending_skip_ += count;
  }
  // Of up to a block of values, reads those with a set bit, and returns how many they are.
  size_t read_marked(const BlockMask& wanted, size_t count);
  // Called once every value of the page has been read or skipped.
  void finish() const;

 private:
  Open open_;
  ValueBuilder& out_;
  std::unique_ptr<ValueDecoder> decoder_;
  size_t value_count_ = 0;
  size_t pending_skip_ = 0;
};

}  // namespace marquetry
