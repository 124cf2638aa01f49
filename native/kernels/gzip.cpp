#include "kernels/gzip.h"

#include "kernels/bits.h"
#include "kernels/crc32.h"
#include "kernels/inflate.h"

namespace marquetry::gzip {
namespace {

// The two bytes of the magic number, and the only method.
constexpr uint8_t kSignature[] = {0x1f, 0x8b, 8};
constexpr size_t kFixedHeaderSize = 10;

enum Flag : uint8_t { kHeaderCrc = 2, kExtra = 4, kName = 8, kComment = 16, kReserved = 0xe0 };

void skip_text(ByteReader& in) {
  while (in.take(1)[0] != 0) continue;
}

void skip_header(ByteReader& in) {
  const Bytes member = in.rest();
  const Bytes fixed = in.take(kFixedHeaderSize);
  const uint8_t flags = fixed[sizeof kSignature];
  require(std::ranges::equal(fixed.first(sizeof kSignature), kSignature) && !(flags & kReserved), in.fault());
  if (flags & kExtra) in.take(load<uint16_t>(in.take(2).data()));
  if (flags & kName) skip_text(in);
  if (flags & kComment) skip_text(in);
  if (flags & kHeaderCrc) {
    const uint32_t crc = crc32(member.first(member.size() - in.rest().size()));
    require(load<uint16_t>(in.take(2).data()) == (crc & 0xffff), in.fault());
  }
}

}  // namespace

void decompress(Bytes members, std::span<uint8_t> out) {
  ByteReader in(members, Fault::kBadCompression);
  // As in node:zlib, a zero after a member starts padding.
  do {
    skip_header(in);
    const Bytes content = out.first(inflate(in, out));
    require(load<uint32_t>(in.take(4).data()) == crc32(content), in.fault());
    require(load<uint32_t>(in.take(4).data()) == content.size(), in.fault());
    out = out.subspan(content.size());
  } while (!in.rest().empty() && in.rest()[0] != 0);
  require(out.empty(), in.fault());
}

}  // namespace marquetry::gzip
