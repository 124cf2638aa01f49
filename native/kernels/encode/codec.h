#pragma once

#include "kernels/job.h"

namespace marquetry::encode {

inline constexpr Codec kCodecs[] = {Codec::kUncompressed, Codec::kSnappy, Codec::kZstd, Codec::kLz4Raw};

// Appends to `out`. `input` is a Buffer for the sake of its padding, and has fewer than 2^31 bytes.
// `is_text` chooses the search for repeats that is quicker on text; any bytes are safe with either.
void compress(Codec codec, int level, const Buffer& input, Buffer& out, bool is_text = false);

}  // namespace marquetry::encode
