#pragma once

#include "kernels/job.h"
#include "simd/simd.h"

namespace marquetry {

inline uint32_t crc32(Bytes bytes) { return ~simd::active().update_crc32(~uint32_t{0}, bytes.data(), bytes.size()); }

}  // namespace marquetry
