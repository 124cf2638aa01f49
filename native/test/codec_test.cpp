#include "kernels/codec.h"

#include "kernels/crc32.h"
#include "test/encoders.h"

namespace marquetry::test {
namespace {

struct Sequence {
  ByteVector literal;
  size_t offset, length;
};

// Random sequences and what they come to. The last has only its literal.
struct Script {
  std::vector<Sequence> sequences;
  ByteVector content;

  Script() {
    for (size_t count = random_below(60); count > 0; --count) {
      const size_t literal_size = random_below(random_below(8) == 0 ? 300 : 6) + content.empty();
      const size_t reach = std::min<size_t>(content.size() + literal_size, random_below(2) == 0 ? 20 : 60000);
      add(literal_size, 1 + random_below(reach), 4 + random_below(random_below(4) == 0 ? 61 : 14));
      // What rising 64-bit numbers compress to.
      const size_t low_size = 1 + random_below(4);
      for (size_t i = random_below(5); i > 0 && content.size() >= 8; --i) add(low_size, 8, 8 - low_size);
    }
    add(random_below(3) + content.empty(), 0, 0);
  }

  void add(size_t literal_size, size_t offset, size_t length) {
    sequences.push_back({random_bytes(literal_size), offset, length});
    put_bytes(content, sequences.back().literal);
    for (size_t i = 0; i < length; ++i) content.push_back(content[content.size() - offset]);
  }
};

ByteVector encode_snappy(const Script& script) {
  ByteVector out;
  put_varint(out, script.content.size());
  for (const auto& [literal, offset, length] : script.sequences) {
    put_snappy_literal(out, literal);
    if (length == 0) break;
    if (length < 12 && offset < 2048 && random_below(8) > 0) {
      put_little_endian(out, (offset & 0xff) << 8 | offset >> 8 << 5 | (length - 4) << 2 | 1, 2);
    } else {
      const bool is_long = random_below(8) == 0;
      put_little_endian(out, offset << 8 | (length - 1) << 2 | (is_long ? 3 : 2), is_long ? 5 : 3);
    }
  }
  return out;
}

ByteVector encode_lz4(const Script& script) {
  ByteVector out;
  const auto continue_length = [&](size_t length) {
    if (length < 15) return;
    for (length -= 15; length >= 255; length -= 255) out.push_back(255);
    put_little_endian(out, length, 1);
  };
  for (const auto& [literal, offset, length] : script.sequences) {
    put_little_endian(out, std::min<size_t>(literal.size(), 15) << 4 | std::min<size_t>(length - 4, 15), 1);
    continue_length(literal.size());
    put_bytes(out, literal);
    if (length == 0) break;
    put_little_endian(out, offset, 2);
    continue_length(length - 4);
  }
  return out;
}

// A prefix code of DEFLATE.
struct Code {
  std::vector<unsigned> lengths;

  // Any complete code, which tends to have codes of the greatest length.
  explicit Code(size_t symbol_count) : lengths{0} {
    while (lengths.size() < symbol_count) {
      unsigned& length = random_below(2) == 0 ? lengths.back() : lengths[random_below(lengths.size())];
      if (length < 15) lengths.push_back(++length);
    }
    for (size_t i = 1; i < symbol_count; ++i) std::swap(lengths[i], lengths[random_below(i + 1)]);
  }

  unsigned of(size_t symbol) const {
    unsigned before = 0;
    for (size_t i = 0; i < lengths.size(); ++i) {
      if (std::pair(lengths[i], i) < std::pair(lengths[symbol], symbol)) before += 1 << (lengths[symbol] - lengths[i]);
    }
    return before;
  }
};

struct DeflateWriter {
  ByteVector bytes;
  size_t bit_count = 0;

  void put(size_t value, unsigned width) {
    for (unsigned i = 0; i < width; ++i, ++bit_count) {
      if (bit_count % 8 == 0) bytes.push_back(0);
      bytes.back() |= (value >> i & 1) << bit_count % 8;
    }
  }

  void put_reversed(unsigned value, unsigned width) {
    while (width > 0) put(value >> --width, 1);
  }

  void put_symbol(const Code& code, size_t symbol) { put_reversed(code.of(symbol), code.lengths[symbol]); }

  // A symbol for the highest `precision` bits of `value`, then the others.
  void put_number(const Code& code, size_t first_symbol, unsigned precision, size_t value) {
    const unsigned extra_bits = std::max<unsigned>(std::bit_width(value), precision) - precision;
    put_symbol(code, first_symbol + (extra_bits << (precision - 1)) + (value >> extra_bits));
    put(value, extra_bits);
  }
};

ByteVector encode_gzip(const Script& script) {
  DeflateWriter out{{0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 0}};
  const Code literals(286), distances(30);
  // The last block, with its own codes for all symbols. Their lengths take four bits each, and have no runs.
  out.put(1 | 2 << 1 | 29 << 3 | 29 << 8 | 15 << 13, 17);
  for (int i = 0; i < 19; ++i) out.put(i < 3 ? 0 : 4, 3);
  for (const Code* code : {&literals, &distances}) {
    for (const unsigned length : code->lengths) out.put_reversed(length, 4);
  }
  for (const auto& [literal, offset, length] : script.sequences) {
    for (const uint8_t byte : literal) out.put_symbol(literals, byte);
    if (length == 0) break;
    out.put_number(literals, 257, 3, length - 3);
    out.put_number(distances, 0, 2, offset - 1);
  }
  out.put_symbol(literals, 256);
  put_little_endian(out.bytes, crc32(script.content), 4);
  put_little_endian(out.bytes, script.content.size(), 4);
  return out.bytes;
}

void check_codec(Codec codec, const ByteVector& stored, const ByteVector& content) {
  const auto decompress = [codec](const ByteVector& bytes, size_t size) {
    Buffer scratch;
    const Bytes result = Compressed(codec, bytes, size).content(scratch);
    return ByteVector(result.begin(), result.end());
  };
  expect(decompress(stored, content.size()) == content, "content");
  for (const size_t size : {content.size() - 1, content.size() + 1}) {
    expect(fault_of([&] { decompress(stored, size); }) == Fault::kBadCompression, "another size is refused");
  }
  const ByteVector cut(stored.begin(), stored.begin() + random_below(stored.size()));
  expect(fault_of([&] { decompress(cut, content.size()); }) == Fault::kBadCompression, "a cut stream is refused");
  ByteVector damaged = stored;
  damaged[random_below(damaged.size())] ^= 1 << random_below(8);
  const std::optional<Fault> fault = fault_of([&] { decompress(damaged, content.size()); });
  expect(!fault || fault == Fault::kBadCompression, "damage is read or refused");
}

const Test blocks("Snappy and LZ4 blocks", [] {
  for (int round = 0; round < 1000; ++round) {
    const Script script;
    check_codec(Codec::kSnappy, encode_snappy(script), script.content);
    check_codec(Codec::kLz4Raw, encode_lz4(script), script.content);
    check_codec(Codec::kLz4, encode_lz4(script), script.content);
  }
});

const Test gzip("gzip with any prefix codes", [] {
  for (int round = 0; round < 300; ++round) {
    const Script script;
    check_codec(Codec::kGzip, encode_gzip(script), script.content);
  }
});

const Test frames("Hadoop frames of two LZ4 blocks", [] {
  ByteVector stored, content;
  const auto put_size = [&](size_t size) {
    for (int shift = 24; shift >= 0; shift -= 8) put_little_endian(stored, size >> shift, 1);
  };
  for (int frame = 0; frame < 3; ++frame) {
    const Script scripts[2];
    put_size(scripts[0].content.size() + scripts[1].content.size());
    for (const Script& script : scripts) {
      const ByteVector block = encode_lz4(script);
      put_size(block.size());
      put_bytes(stored, block);
      put_bytes(content, script.content);
    }
    check_codec(Codec::kLz4, stored, content);
  }
});

const Test zstd("a zstd frame", [] {
  // The magic number, a single segment of 100 bytes, and a last block that repeats the byte 7.
  check_codec(Codec::kZstd, {0x28, 0xb5, 0x2f, 0xfd, 0x20, 100, 0x23, 0x03, 0x00, 7}, ByteVector(100, 7));
});

}  // namespace
}  // namespace marquetry::test
