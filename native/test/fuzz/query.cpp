// Runs query jobs. An input is a request of wasm/src/kernels/query/message.rs.
#include <algorithm>

#include "kernels/query/message.h"
#include "test/fuzz/harness.h"

namespace marquetry::fuzz {
namespace {

constexpr double kBytesPerSlot = 64;
constexpr double kBytesPerColumn = 16 << 10;

// Adds up what the words of a job state, as far as they can be read.
class StatedSize {
 public:
  explicit StatedSize(std::span<const Bytes> buffers) : buffers_(buffers), words_(buffers[0], Fault::kBadJob) {
    try {
      read_job();
    } catch (const KernelFault&) {
      // The kernel will refuse the job at the same word.
    }
  }

  double slot_count() const { return slot_count_; }
  // Any slot of a result may repeat the longest value of its column.
  double bytes() const { return kBytesPerColumn * piece_count_ + slot_count_ * (kBytesPerSlot + row_bytes_); }

 private:
  uint32_t word() { return load<uint32_t>(words_.take(4).data()); }

  size_t buffer_size() {
    const size_t position = word();
    return position > 0 && position < buffers_.size() ? buffers_[position].size() : 0;
  }

  // Returns the size of the longest value.
  size_t read_vector() {
    const auto [count, order, width, index_width] = std::array{word(), word(), word(), word()};
    const auto [bytes, offsets, indices, validity] =
        std::array{buffer_size(), buffer_size(), buffer_size(), buffer_size()};
    // Only items of no bytes can be more than their buffers hold, without being refused.
    const bool has_no_bytes = width == 0 && offsets == 0;
    slot_count_ +=
        double(has_no_bytes ? count : std::min<size_t>(count, bytes + offsets + indices)) + double(offsets / 4);
    ++piece_count_;
    return offsets > 0 ? bytes : width;
  }

  void read_pieces() {
    size_t longest = 0;
    for (size_t left = word(); left > 0; --left) longest = std::max(longest, read_vector());
    row_bytes_ += double(longest);
  }

  // Each has `word_count` words before its pieces. Returns how many they are.
  size_t read_columns(size_t word_count) {
    const size_t count = word();
    for (size_t column = 0; column < count; ++column) {
      words_.take(4 * word_count);
      read_pieces();
    }
    return count;
  }

  void read_job() {
    const uint32_t kernel = word();
    if (kernel == 0) {
      read_pieces();
      slot_count_ += double(buffer_size() / 4);
    } else if (kernel == 1) {
      double row_count = 0;
      word();
      for (size_t left = word(); left > 0; --left) row_count += word();
      if (read_columns(0) == 0) slot_count_ += row_count;
      read_columns(1);
    } else if (kernel == 2) {
      const auto [row_count, limit] = std::array{word(), word()};
      if (read_columns(2) == 0) slot_count_ += row_count;
    } else {
      word();
      read_vector();
    }
  }

  std::span<const Bytes> buffers_;
  ByteReader words_;
  double slot_count_ = 0;
  double piece_count_ = 0;
  double row_bytes_ = 0;
};

QueryJob read_job(Request& request) {
  const auto [seed, buffer_count] = request.words<2>();
  QueryJob job;
  for (const uint32_t size : request.section<uint32_t>(size_t{4} * buffer_count)) {
    job.buffers.push_back(request.section(size));
  }
  require(!job.buffers.empty(), Fault::kBadJob);
  return job;
}

bool agree(const MessageReply& a, const MessageReply& b) {
  return std::ranges::equal(a.buffers, b.buffers, [](const Buffer& x, const Buffer& y) { return are_equal(x, y); });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Request request({data, size});
  QueryJob job;
  try {
    job = read_job(request);
  } catch (const KernelFault&) {
    return -1;
  }
  const StatedSize stated(job.buffers);
  if (stated.slot_count() > kManyLevels) return -1;
  run_on_both_paths(run_query, job, stated.bytes(), agree);
  return 0;
}

}  // namespace marquetry::fuzz
