#include "kernels/inflate.h"

#include "kernels/huffman.h"
#include "kernels/lz77.h"

namespace marquetry {
namespace {

using huffman::Symbol;

constexpr Fault kFault = Fault::kBadCompression;

// Each has two symbols more, which take part in the fixed code and may not be used.
constexpr size_t kLiteralSymbols = 286, kDistanceSymbols = 30;

// Literals, the end of a block, and the lengths of matches.
constexpr auto kLiteralAlphabet = [] {
  std::array<Symbol, kLiteralSymbols + 2> symbols{};
  for (unsigned i = 0; i < 256; ++i) symbols[i] = {Symbol::kLiteral, i};
  symbols[256] = Symbol::kEndOfBlock;
  for (unsigned i = 0, base = 3; i < 28; ++i) {
    const unsigned extra_bits = i < 4 ? 0 : i / 4 - 1;
    symbols[257 + i] = {Symbol::kNumber, base, extra_bits};
    base += 1 << extra_bits;
  }
  symbols[285] = {Symbol::kNumber, 258};
  symbols[286] = symbols[287] = Symbol::kUnresolved;
  return symbols;
}();

constexpr auto kDistanceAlphabet = [] {
  std::array<Symbol, kDistanceSymbols + 2> symbols{};
  for (unsigned i = 0, base = 1; i < kDistanceSymbols; ++i) {
    const unsigned extra_bits = i < 2 ? 0 : i / 2 - 1;
    symbols[i] = {Symbol::kNumber, base, extra_bits};
    base += 1 << extra_bits;
  }
  symbols[30] = symbols[31] = Symbol::kUnresolved;
  return symbols;
}();

// The symbols that describe a block's two codes, in the order in which their own lengths are stored.
constexpr uint8_t kHeaderOrder[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
constexpr unsigned kRepeatLength = 16, kFewZeros = 17;

constexpr auto kHeaderAlphabet = [] {
  std::array<Symbol, std::size(kHeaderOrder)> symbols{};
  for (unsigned i = 0; i < symbols.size(); ++i) symbols[i] = {Symbol::kLiteral, i};
  return symbols;
}();

constexpr unsigned kLiteralIndexBits = 11;
using LiteralTable = huffman::Table<kLiteralIndexBits, kLiteralAlphabet.size()>;

// Each look-up has to wait for the length of the code before it, and packed numbers are nearly all literals. But the
// first few bits of a code mostly tell its length, so one look can step over two literals that it cannot hold.
class LiteralSteps {
 public:
  explicit LiteralSteps(const LiteralTable& literals) {
    // At `1 << count | bits`: the length of the codes that start with these `count` bits, if all are literals that
    // agree on it, or else 0.
    uint8_t lengths[2 << kLiteralIndexBits];
    constexpr size_t kWidest = size_t{1} << kLiteralIndexBits;
    for (size_t bits = 0; bits < kWidest; ++bits) {
      const Symbol symbol = literals.look_up(bits);
      lengths[kWidest + bits] = static_cast<uint8_t>(symbol.is(Symbol::kLiteral) ? symbol.bit_count() : 0);
    }
    for (size_t size = kWidest / 2; size > 0; size /= 2) {
      const uint8_t* const wider = lengths + 2 * size;
      for (size_t bits = 0; bits < size; ++bits)
        lengths[size + bits] = wider[bits] == wider[size + bits] ? wider[bits] : 0;
    }
    for (unsigned length = 1; length <= kLiteralIndexBits; ++length) {
      const size_t size = size_t{1} << (kIndexBits - length);
      literals.for_each_code(length, [&](Symbol first, size_t code) {
        if (!first.is(Symbol::kLiteral)) return;
        for (size_t rest = 0; rest < size; ++rest) {
          steps_[code | rest << length] = static_cast<uint8_t>(length + lengths[size + rest]);
        }
      });
    }
  }

  // The bits of the literal that `look_up` finds in `bits`, and those of the next if that is known to be one too.
  unsigned at(uint64_t bits) const { return steps_[bits & low_bits(kIndexBits)]; }

 private:
  static constexpr unsigned kIndexBits = kLiteralIndexBits + 1;
  uint8_t steps_[size_t{1} << kIndexBits] = {};
};

struct Codes {
  Codes(Bytes lengths, size_t literal_count)
      : literals(lengths.first(literal_count), kLiteralAlphabet),
        distances(lengths.subspan(literal_count), kDistanceAlphabet),
        steps(literals) {}

  LiteralTable literals;
  huffman::Table<9, kDistanceAlphabet.size()> distances;
  LiteralSteps steps;
};

// Loads only whole words. That reaches every bit of a stream that 8 bytes follow; past them it may give zeros.
class BitReader {
 public:
  explicit BitReader(Bytes bytes) : data_(bytes.data()), last_word_(bytes.size() - 8) {
    require(bytes.size() >= 8, kFault);
  }

  // Afterwards all 64 bits may be looked at, and 56 dropped.
  MARQUETRY_INLINE void refill() {
    if (next_ <= last_word_) [[likely]]
      bits_ |= load<uint64_t>(data_ + next_) << count_;
    next_ += (count_ ^ 63) / 8;
    count_ |= 56;
  }

  uint64_t bits() const { return bits_; }

  void drop(unsigned count) {
    bits_ >>= count;
    count_ -= count;
  }

  unsigned take(unsigned count) {
    refill();
    const auto value = static_cast<unsigned>(bits_ & low_bits(count));
    drop(count);
    return value;
  }

  // How many bytes the dropped bits came from. Throws if some of those bits may have been made up.
  size_t used_bytes() const {
    const size_t size = next_ - count_ / 8;
    require(size <= last_word_, kFault);
    return size;
  }

 private:
  const uint8_t* data_;
  size_t last_word_;
  size_t next_ = 0;
  uint64_t bits_ = 0;
  unsigned count_ = 0;
};

const Codes& fixed_codes() {
  static const Codes codes = [] {
    std::array<uint8_t, kLiteralAlphabet.size() + kDistanceAlphabet.size()> lengths;
    for (size_t i = 0; i < lengths.size(); ++i) lengths[i] = i < 144 ? 8 : i < 256 ? 9 : i < 280 ? 7 : i < 288 ? 8 : 5;
    return Codes(lengths, kLiteralAlphabet.size());
  }();
  return codes;
}

Codes read_codes(BitReader& in) {
  const size_t literal_count = 257 + in.take(5);
  const size_t distance_count = 1 + in.take(5);
  require(literal_count <= kLiteralSymbols && distance_count <= kDistanceSymbols, kFault);
  uint8_t header_lengths[kHeaderAlphabet.size()] = {};
  for (const uint8_t i : Bytes(kHeaderOrder, 4 + in.take(4))) header_lengths[i] = static_cast<uint8_t>(in.take(3));
  const huffman::Table<7, kHeaderAlphabet.size()> header(header_lengths, kHeaderAlphabet);

  uint8_t lengths[kLiteralSymbols + kDistanceSymbols] = {};
  const size_t count = literal_count + distance_count;
  for (size_t i = 0; i < count;) {
    in.refill();
    const Symbol symbol = header.look_up(in.bits());
    require(symbol.is(Symbol::kLiteral), kFault);
    in.drop(symbol.bit_count());
    if (symbol.base() < kRepeatLength) {
      lengths[i++] = static_cast<uint8_t>(symbol.base());
    } else if (symbol.base() == kRepeatLength) {
      const size_t run = 3 + in.take(2);
      require(i > 0 && run <= count - i, kFault);
      for (const size_t end = i + run; i < end; ++i) lengths[i] = lengths[i - 1];
    } else {
      i += symbol.base() == kFewZeros ? 3 + in.take(3) : 11 + in.take(7);
      require(i <= count, kFault);
    }
  }
  return Codes({lengths, count}, literal_count);
}

// Decodes a block to `out`, which lies between `begin` and `end`, and returns where it stopped.
uint8_t* decode_block(BitReader& reader, const Codes& codes, const uint8_t* begin, uint8_t* out, const uint8_t* end) {
  // A copy can stay in registers, which stores of bytes cannot alias.
  BitReader in = reader;
  in.refill();
  Symbol symbol = codes.literals.look_up(in.bits());
  unsigned step = codes.steps.at(in.bits());
  // A match takes at most 48 bits, so the next symbol is looked up before the refill, and need not wait for it.
  for (;;) {
    in.refill();
    if (symbol.is(Symbol::kLiteral)) {
      // The second literal may land in the padding, which the next check notices.
      require(out < end, kFault);
      out[0] = static_cast<uint8_t>(symbol.base());
      out[1] = static_cast<uint8_t>(codes.literals.look_up(in.bits() >> symbol.bit_count()).base());
      out += 1 + (step != symbol.bit_count());
      in.drop(step);
      symbol = codes.literals.look_up(in.bits());
      step = codes.steps.at(in.bits());
      continue;
    }
    if (symbol.is(Symbol::kEndOfBlock | Symbol::kUnresolved)) [[unlikely]] {
      if (symbol.is(Symbol::kEndOfBlock)) break;
      symbol = codes.literals.search(in.bits());
      step = symbol.bit_count();
      continue;
    }
    const size_t length = symbol.number(in.bits());
    in.drop(symbol.bit_count());
    symbol = codes.distances.look_up(in.bits());
    if (symbol.is(Symbol::kUnresolved)) [[unlikely]]
      symbol = codes.distances.search(in.bits());
    const size_t distance = symbol.number(in.bits());
    in.drop(symbol.bit_count());
    symbol = codes.literals.look_up(in.bits());
    step = codes.steps.at(in.bits());
    require(distance <= static_cast<size_t>(out - begin) && static_cast<ptrdiff_t>(length) <= end - out, kFault);
    if (length <= std::min<size_t>(distance, 16)) {
      copy16(out, out - distance);
    } else {
      copy_match(out, distance, length);
    }
    out += length;
  }
  require(out <= end, kFault);
  in.drop(symbol.bit_count());
  reader = in;
  return out;
}

uint8_t* copy_stored_block(ByteReader& in, uint8_t* out, const uint8_t* end) {
  const uint32_t sizes = load<uint32_t>(in.take(4).data());
  const size_t size = sizes & 0xffff;
  require(size == ~sizes >> 16 && size <= static_cast<size_t>(end - out), kFault);
  return std::copy_n(in.take(size).data(), size, out);
}

enum BlockType { kStored, kFixedCodes, kOwnCodes };

}  // namespace

size_t inflate(ByteReader& in, std::span<uint8_t> out) {
  uint8_t* const begin = out.data();
  uint8_t* const end = begin + out.size();
  uint8_t* next = begin;
  BitReader bits(in.rest());
  for (bool is_last = false; !is_last;) {
    is_last = bits.take(1);
    const unsigned type = bits.take(2);
    if (type == kStored) {
      in.take(bits.used_bytes());
      next = copy_stored_block(in, next, end);
      bits = BitReader(in.rest());
    } else if (type == kFixedCodes) {
      next = decode_block(bits, fixed_codes(), begin, next, end);
    } else {
      require(type == kOwnCodes, kFault);
      next = decode_block(bits, read_codes(bits), begin, next, end);
    }
  }
  in.take(bits.used_bytes());
  return next - begin;
}

}  // namespace marquetry
