#include "kernels/query/message.h"

#include "kernels/query/gather.h"
#include "kernels/query/group.h"
#include "kernels/query/search.h"
#include "kernels/query/sort.h"

namespace marquetry {
namespace query {
namespace {

// The items of a braced list are evaluated in order, which the readers below rely on.
Vector read_vector(Request& from) {
  const Vector read{from.word(),   static_cast<Order>(from.word()),
                    from.word(),   from.word(),
                    from.bytes(),  from.buffer(),
                    from.buffer(), from.buffer()};
  read.check();
  return read;
}

Pieces read_pieces(Request& from) {
  return Pieces(from.list([&] { return read_vector(from); }));
}

void write_vector(Reply& reply, OwnedVector from) {
  for (const size_t value : {from.count, static_cast<size_t>(from.order), from.width}) reply.word(value);
  reply.buffer(std::move(from.bytes));
  for (auto* const part : {&from.offsets, &from.indices, &from.validity}) reply.buffer(std::move(*part));
}

void answer_gather(Request& request, Reply& reply) {
  const Pieces pieces = read_pieces(request);
  const Bytes given = request.bytes();
  const Array<uint32_t> rows(given.size() / 4);
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i] = load<uint32_t>(given.data() + 4 * i);
    require(rows[i] < pieces.row_count() || rows[i] == kNoRow, Fault::kBadJob);
  }
  write_vector(reply, gather(pieces, rows.span()));
}

void answer_group(Request& request, Reply& reply) {
  GroupJob job;
  job.most_unsplit = request.word();
  job.row_counts = request.list([&] { return size_t{request.word()}; });
  job.keys = request.list([&] { return read_pieces(request); });
  job.values = request.list([&] { return GroupValue{static_cast<Reduction>(request.word()), read_pieces(request)}; });
  std::vector<Groups> results = group(job);
  reply.word(results.size());
  for (Groups& groups : results) {
    reply.word(groups.count);
    for (OwnedVector& key : groups.keys) write_vector(reply, std::move(key));
    for (OwnedVector& value : groups.values) write_vector(reply, std::move(value));
  }
}

void answer_sort(Request& request, Reply& reply) {
  const auto read_key = [&] { return SortKey{request.flag(), request.flag(), read_pieces(request)}; };
  reply.buffer(sort({request.word(), request.word(), request.list(read_key)}).take());
}

void answer_search(Request& request, Reply& reply) {
  const bool is_at_end = request.flag();
  const Vector vector = read_vector(request);
  reply.buffer(search(vector, request.bytes(), is_at_end));
}

}  // namespace
}  // namespace query

MessageReply run_query(const QueryJob& job) {
  static constexpr Answer kKernels[] = {query::answer_gather, query::answer_group, query::answer_sort,
                                        query::answer_search};
  return dispatch(job, kKernels);
}

}  // namespace marquetry
