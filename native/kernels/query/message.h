// Jobs and results as the lists of buffers that ts/backend/query-messages.ts writes and reads.
#pragma once

#include "kernels/job.h"

namespace marquetry {

struct QueryJob {
  std::vector<Bytes> buffers;
};

struct QueryReply {
  std::vector<Buffer> buffers;
};

// The buffers may hold any bytes.
QueryReply run_query(const QueryJob& job);

size_t estimate_cost(const QueryJob& job);

}  // namespace marquetry
