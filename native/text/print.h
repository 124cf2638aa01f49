#pragma once

#include "kernels/message.h"

namespace marquetry {

// Rows as CSV or JSON. ts/convert/print/job.ts describes the request and the reply.
void print_rows(Request& request, Reply& reply);

}  // namespace marquetry
