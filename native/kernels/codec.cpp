#include "kernels/codec.h"

#include <zstd.h>

#include <algorithm>
#include <memory>

#include "kernels/gzip.h"
#include "kernels/lz4.h"
#include "kernels/snappy.h"

namespace marquetry {
namespace {

// A block of 4 bytes repeats one byte at most 128 KiB times.
constexpr size_t kMaxZstdRatio = 32768;

size_t max_ratio(Codec codec) {
  switch (codec) {
    case Codec::kUncompressed:
      return 1;
    case Codec::kSnappy:
      return snappy::kMaxRatio;
    case Codec::kGzip:
      return gzip::kMaxRatio;
    case Codec::kLz4:
    case Codec::kLz4Raw:
      return lz4::kMaxRatio;
    case Codec::kZstd:
      return kMaxZstdRatio;
  }
  throw KernelFault{Fault::kBadJob};
}

void decompress_zstd(Bytes stored, std::span<uint8_t> out) {
  thread_local std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(nullptr, ZSTD_freeDCtx);
  if (!context) context.reset(ZSTD_createDCtx());
  require(context != nullptr, Fault::kOutOfMemory);
  const size_t size = ZSTD_decompressDCtx(context.get(), out.data(), out.size(), stored.data(), stored.size());
  require(size == out.size(), Fault::kBadCompression);
}

}  // namespace

Compressed::Compressed(Codec codec, Bytes stored, size_t size) : codec_(codec), stored_(stored), size_(size) {
  require(size <= stored.size() * max_ratio(codec), Fault::kBadCompression);
  require(codec != Codec::kUncompressed || size == stored.size(), Fault::kBadCompression);
}

std::optional<Bytes> Compressed::in_place() const {
  // Writers store nothing at all for empty content, whatever the codec.
  if (codec_ == Codec::kUncompressed || stored_.empty()) return stored_;
  return codec_ == Codec::kSnappy ? snappy::as_literal(stored_, size_) : std::nullopt;
}

void Compressed::decompress_to(uint8_t* out) const {
  switch (codec_) {
    case Codec::kUncompressed:
      std::copy(stored_.begin(), stored_.end(), out);
      return;
    case Codec::kSnappy:
      return snappy::decompress(stored_, {out, size_});
    case Codec::kGzip:
      return gzip::decompress(stored_, {out, size_});
    case Codec::kLz4:
      return lz4::decompress_legacy(stored_, {out, size_});
    case Codec::kLz4Raw:
      return lz4::decompress_raw(stored_, {out, size_});
    case Codec::kZstd:
      return decompress_zstd(stored_, {out, size_});
  }
}

Bytes Compressed::content(Buffer& scratch) const {
  if (const std::optional<Bytes> bytes = in_place()) return *bytes;
  scratch.set_size(0);
  decompress_to(scratch.extend(size_));
  return scratch.span();
}

}  // namespace marquetry
