// Decoding tables for the canonical prefix codes of DEFLATE.
#pragma once

#include <algorithm>
#include <array>

#include "kernels/job.h"
#include "simd/simd.h"

namespace marquetry::huffman {

constexpr unsigned kMaxCodeBits = 15;

// What a code stands for, packed into one register.
class Symbol {
 public:
  enum Kind : uint32_t {
    // A number, to which the bits after the code are added.
    kNumber = 0,
    kLiteral = 1 << 12,
    kEndOfBlock = 1 << 13,
    // Its code is too long for the table, or is no code.
    kUnresolved = 1 << 14,
  };

  Symbol() = default;
  constexpr Symbol(Kind kind, unsigned base = 0, unsigned extra_bits = 0) : word_(base << 16 | kind | extra_bits) {}

  Symbol with_code_bits(unsigned count) const {
    Symbol coded = *this;
    coded.word_ += count << 8 | count;
    return coded;
  }

  bool is(uint32_t kinds) const { return word_ & kinds; }
  unsigned base() const { return word_ >> 16; }

  // Of the code and its extra bits. Processors mask a shift's count like this, so a shift by it takes one step.
  unsigned bit_count() const { return word_ & 63; }

  // Of a kNumber, whose code starts `bits`.
  size_t number(uint64_t bits) const { return base() + ((bits & low_bits(bit_count())) >> (word_ >> 8 & 63)); }

 private:
  uint32_t word_;
};

// Codes are stored from their highest bit on, unlike all else.
inline unsigned reversed(uint64_t code, unsigned bit_count) {
  static constexpr auto kBytes = [] {
    std::array<uint8_t, 256> bytes{};
    for (unsigned i = 1; i < 256; ++i) bytes[i] = static_cast<uint8_t>(bytes[i / 2] >> 1 | i % 2 << 7);
    return bytes;
  }();
  return (kBytes[code & 255] << 8 | kBytes[code >> 8 & 255]) >> (16 - bit_count);
}

// Codes of up to `kIndexBits` take one look. Longer ones are rare by their nature, and are searched for.
template <unsigned kIndexBits, size_t kMaxSymbols>
class Table {
 public:
  // `lengths` has the bits in the code of each of the alphabet's first symbols: 0 for no code, to kMaxCodeBits.
  Table(Bytes lengths, const std::array<Symbol, kMaxSymbols>& alphabet) {
    sort(lengths, alphabet);
    index_[0] = Symbol::kUnresolved;
    for (unsigned length = 1; length <= kIndexBits; ++length) {
      // Shorter codes hold whatever the next bit is.
      const size_t half = size_t{1} << (length - 1);
      std::copy_n(index_, half, index_ + half);
      for_each_code(length, [this](Symbol symbol, size_t bits) { index_[bits] = symbol; });
    }
  }

  template <class Visit>
  void for_each_code(unsigned length, Visit visit) const {
    const auto [first_code, count, start] = groups_[length];
    for (unsigned i = 0; i < count; ++i) visit(sorted_[start + i], reversed(first_code + i, length));
  }

  // The symbol whose code starts `bits`, or kUnresolved.
  Symbol look_up(uint64_t bits) const { return index_[bits & low_bits(kIndexBits)]; }

  // For what `look_up` leaves unresolved.
  Symbol search(uint64_t bits) const {
    const unsigned longest_code = reversed(bits, kMaxCodeBits);
    for (unsigned length = kIndexBits + 1; length <= kMaxCodeBits; ++length) {
      const auto [first_code, count, start] = groups_[length];
      const unsigned rank = (longest_code >> (kMaxCodeBits - length)) - first_code;
      if (rank < count) return sorted_[start + rank];
    }
    throw KernelFault{Fault::kBadCompression};
  }

 private:
  // The codes of one length count up from the first, and their symbols lie together in `sorted_`.
  struct Group {
    unsigned first_code, count, start;
  };

  void sort(Bytes lengths, const std::array<Symbol, kMaxSymbols>& alphabet) {
    unsigned counts[kMaxCodeBits + 1] = {};
    for (const uint8_t length : lengths) {
      if (length != 0) ++counts[length];
    }
    unsigned code = 0, total = 0;
    for (unsigned length = 1; length <= kMaxCodeBits; ++length) {
      groups_[length] = {2 * code, 0, total};
      code = 2 * code + counts[length];
      total += counts[length];
    }
    // Every pattern of bits starts with exactly one code, unless there is no code, or a single one of one bit.
    require(code == 1 << kMaxCodeBits || (total <= 1 && total == counts[1]), Fault::kBadCompression);
    for (size_t i = 0; i < lengths.size(); ++i) {
      if (lengths[i] == 0) continue;
      Group& group = groups_[lengths[i]];
      sorted_[group.start + group.count++] = alphabet[i].with_code_bits(lengths[i]);
    }
  }

  Symbol index_[size_t{1} << kIndexBits];
  Symbol sorted_[kMaxSymbols];
  Group groups_[kMaxCodeBits + 1];
};

}  // namespace marquetry::huffman
