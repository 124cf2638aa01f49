#pragma once

#include "kernels/message.h"

namespace marquetry {

// Walks a block of JSON Lines once. ts/convert/json/kernel.ts documents the request and the reply.
void read_json(Request& request, Reply& reply);

}  // namespace marquetry
