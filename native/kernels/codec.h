#pragma once

#include "kernels/job.h"

namespace marquetry {

inline constexpr Codec kCodecs[] = {Codec::kUncompressed, Codec::kSnappy, Codec::kGzip,
                                    Codec::kLz4,          Codec::kZstd,   Codec::kLz4Raw};

// Stored bytes and the size that they claim to decompress to.
class Compressed {
 public:
  // Refuses a size that the codec cannot reach from so few bytes, before anyone allocates it.
  Compressed(Codec codec, Bytes stored, size_t size);

  size_t size() const { return size_; }

  // The content, if it lies in the stored bytes as it is.
  std::optional<Bytes> in_place() const;

  // Writes `size()` bytes, and perhaps Buffer::kPadding more.
  void decompress_to(uint8_t* out) const;

  // The content, in place or else in `scratch`.
  Bytes content(Buffer& scratch) const;

 private:
  Codec codec_;
  Bytes stored_;
  size_t size_;
};

}  // namespace marquetry
