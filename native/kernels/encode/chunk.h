#pragma once

#include "kernels/encode/job.h"

namespace marquetry {

// Throws KernelFault and nothing else, whatever the job holds.
EncodedChunk encode_chunk(const EncodeJob& job);

// On the scale of a DecodeJob's cost, by the job's own claims.
size_t estimate_cost(const EncodeJob& job);

}  // namespace marquetry
