#pragma once

#include "kernels/message.h"

namespace marquetry {

// Whole rows of CSV as columns. ts/convert/csv/native.ts writes the request and reads the reply.
void read_csv(Request& request, Reply& reply);

}  // namespace marquetry
