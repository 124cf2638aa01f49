// Jobs and results as the lists of buffers that ts/backend/messages.ts writes and reads.
#pragma once

#include "kernels/bits.h"

namespace marquetry {

// The buffers may hold any bytes.
struct MessageJob {
  std::vector<Bytes> buffers;
};

struct MessageReply {
  std::vector<Buffer> buffers;
};

inline size_t estimate_cost(const MessageJob& job) {
  size_t size = 0;
  for (const Bytes buffer : job.buffers) size += buffer.size();
  return size;
}

class Request {
 public:
  explicit Request(const MessageJob& job)
      : buffers_(job.buffers), words_(buffers_.empty() ? Bytes() : buffers_[0], Fault::kBadJob) {}

  uint32_t word() { return load<uint32_t>(words_.take(4).data()); }
  bool flag() { return word() != 0; }

  std::optional<Bytes> buffer() {
    const size_t position = word();
    require(position < buffers_.size(), Fault::kBadJob);
    return position == 0 ? std::nullopt : std::optional(buffers_[position]);
  }

  Bytes bytes() { return buffer().value_or(Bytes()); }

  template <class Read>
  auto list(Read read) {
    std::vector<decltype(read())> items;
    for (size_t left = word(); left > 0; --left) items.push_back(read());
    return items;
  }

 private:
  std::span<const Bytes> buffers_;
  ByteReader words_;
};

class Reply {
 public:
  Reply() { reply_.buffers.emplace_back(); }

  void word(size_t value) { *reply_.buffers[0].extend<uint32_t>(1) = static_cast<uint32_t>(value); }

  void buffer(std::optional<Buffer> contents) {
    word(contents ? reply_.buffers.size() : 0);
    if (contents) reply_.buffers.push_back(std::move(*contents));
  }

  MessageReply finish() { return std::move(reply_); }

 private:
  MessageReply reply_;
};

using Answer = void (*)(Request&, Reply&);

// Runs the one of `kernels` whose position is the first word of the job.
inline MessageReply dispatch(const MessageJob& job, std::span<const Answer> kernels) {
  try {
    Request request(job);
    Reply reply;
    const size_t position = request.word();
    require(position < kernels.size() && kernels[position] != nullptr, Fault::kBadJob);
    kernels[position](request, reply);
    return reply.finish();
  } catch (const std::bad_alloc&) {
    throw KernelFault{Fault::kOutOfMemory};
  }
}

}  // namespace marquetry
