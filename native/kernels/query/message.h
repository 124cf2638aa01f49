// The query jobs that ts/backend/query-messages.ts writes.
#pragma once

#include "kernels/message.h"

namespace marquetry {

struct QueryJob : MessageJob {};

MessageReply run_query(const QueryJob& job);

}  // namespace marquetry
