#include "kernels/query/message.h"

#include "kernels/query/gather.h"
#include "kernels/query/group.h"
#include "kernels/query/search.h"
#include "kernels/query/sort.h"

namespace marquetry {
namespace query {
namespace {

enum class Kernel : uint32_t { kGather = 0, kGroup = 1, kSort = 2, kSearch = 3 };

// The items of a braced list are evaluated in order, which the readers below rely on.
class Request {
 public:
  explicit Request(std::span<const Bytes> buffers) : buffers_(buffers), words_(buffers[0], Fault::kBadJob) {}

  uint32_t word() { return load<uint32_t>(words_.take(4).data()); }
  bool flag() { return word() != 0; }

  std::optional<Bytes> buffer() {
    const size_t position = word();
    require(position < buffers_.size(), Fault::kBadJob);
    return position == 0 ? std::nullopt : std::optional(buffers_[position]);
  }

  Bytes bytes() { return buffer().value_or(Bytes()); }

  Vector vector() {
    const Vector read{word(), static_cast<Order>(word()), word(), word(), bytes(), buffer(), buffer(), buffer()};
    read.check();
    return read;
  }

  template <class Read>
  auto list(Read read) {
    std::vector<decltype(read())> items;
    for (size_t left = word(); left > 0; --left) items.push_back(read());
    return items;
  }

  Pieces pieces() {
    return Pieces(list([&] { return vector(); }));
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

  void vector(OwnedVector from) {
    for (const size_t value : {from.count, static_cast<size_t>(from.order), from.width}) word(value);
    buffer(std::move(from.bytes));
    for (auto* const part : {&from.offsets, &from.indices, &from.validity}) buffer(std::move(*part));
  }

  QueryReply finish() { return std::move(reply_); }

 private:
  QueryReply reply_;
};

void answer_gather(Request& request, Reply& reply) {
  const Pieces pieces = request.pieces();
  const Bytes given = request.bytes();
  const Array<uint32_t> rows(given.size() / 4);
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i] = load<uint32_t>(given.data() + 4 * i);
    require(rows[i] < pieces.row_count() || rows[i] == kNoRow, Fault::kBadJob);
  }
  reply.vector(gather(pieces, rows.span()));
}

void answer_group(Request& request, Reply& reply) {
  GroupJob job;
  job.most_unsplit = request.word();
  job.row_counts = request.list([&] { return size_t{request.word()}; });
  job.keys = request.list([&] { return request.pieces(); });
  job.values = request.list([&] { return GroupValue{static_cast<Reduction>(request.word()), request.pieces()}; });
  std::vector<Groups> results = group(job);
  reply.word(results.size());
  for (Groups& groups : results) {
    reply.word(groups.count);
    for (OwnedVector& key : groups.keys) reply.vector(std::move(key));
    for (OwnedVector& value : groups.values) reply.vector(std::move(value));
  }
}

void answer_sort(Request& request, Reply& reply) {
  const auto read_key = [&] { return SortKey{request.flag(), request.flag(), request.pieces()}; };
  reply.buffer(sort({request.word(), request.word(), request.list(read_key)}).take());
}

void answer_search(Request& request, Reply& reply) {
  const bool is_at_end = request.flag();
  const Vector vector = request.vector();
  reply.buffer(search(vector, request.bytes(), is_at_end));
}

QueryReply answer(std::span<const Bytes> buffers) {
  require(!buffers.empty(), Fault::kBadJob);
  Request request(buffers);
  Reply reply;
  const auto kernel = static_cast<Kernel>(request.word());
  require(kernel <= Kernel::kSearch, Fault::kBadJob);
  const auto run = kernel == Kernel::kGather  ? answer_gather
                   : kernel == Kernel::kGroup ? answer_group
                   : kernel == Kernel::kSort  ? answer_sort
                                              : answer_search;
  run(request, reply);
  return reply.finish();
}

}  // namespace
}  // namespace query

QueryReply run_query(const QueryJob& job) {
  try {
    return query::answer(job.buffers);
  } catch (const std::bad_alloc&) {
    throw KernelFault{Fault::kOutOfMemory};
  }
}

size_t estimate_cost(const QueryJob& job) {
  size_t size = 0;
  for (const Bytes buffer : job.buffers) size += buffer.size();
  return size;
}

}  // namespace marquetry
