#pragma once

#include "kernels/query/job.h"

namespace marquetry::query {

// A bit for each slot.
Buffer search(const Vector& vector, Bytes part, bool is_at_end);

}  // namespace marquetry::query
