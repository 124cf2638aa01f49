// Holds the routines in use, and the portable ones, to definitions that go bit by bit.
#include "kernels/bits.h"
#include "kernels/crc32.h"
#include "test/harness.h"

namespace marquetry::test {
namespace {

using Words = std::vector<uint64_t>;

constexpr size_t kAwkwardCounts[] = {0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 257, 504, 1001};

std::array<simd::Routines, 2> both() { return {simd::kPortable, simd::active()}; }

bool bit_at(const void* bits, size_t i) { return (static_cast<const uint8_t*>(bits)[i / 8] >> i % 8 & 1) != 0; }

uint32_t value_at(const ByteVector& packed, unsigned bit_width, size_t index) {
  uint32_t value = 0;
  for (unsigned bit = 0; bit < bit_width; ++bit)
    value |= uint32_t{bit_at(packed.data(), index * bit_width + bit)} << bit;
  return value;
}

template <class T, class Unpack>
void check_unpack(const ByteVector& packed, unsigned bit_width, size_t first, size_t count, Unpack run) {
  const std::string what = std::to_string(count) + " values of " + std::to_string(bit_width) + " bits";
  std::vector<T> out(count + 1, 77);
  const uint32_t largest = run(out.data());
  uint32_t expected_largest = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t value = value_at(packed, bit_width, first + i);
    expected_largest = std::max(expected_largest, value);
    expect(out[i] == value || value != static_cast<T>(value), what);
  }
  expect(largest == expected_largest && out[count] == 77, what);
}

template <class T>
void check_unpackers(simd::Unpack<T> simd::Routines::*routine) {
  for (unsigned width = 1; width <= 32; ++width) {
    for (const size_t count : kAwkwardCounts) {
      const size_t groups = count % 70;
      const ByteVector padded = random_bytes(groups * width + simd::kUnpackOverread);
      for (const simd::Routines& set : both()) {
        check_unpack<T>(padded, width, 0, 8 * groups,
                        [&](T* out) { return (set.*routine)(padded.data(), width, groups, out); });
      }
      const size_t first = random_below(20);
      const ByteVector exact = random_bytes(bytes_for((first + count) * width));
      check_unpack<T>(exact, width, first, count, [&](T* out) { return unpack(exact, width, first, count, out); });
    }
  }
}

const Test unpacking("unpacking at every width", [] {
  check_unpackers(&simd::Routines::unpack8);
  check_unpackers(&simd::Routines::unpack16);
  check_unpackers(&simd::Routines::unpack32);
});

const Test marking("marking bytes at every threshold", [] {
  for (unsigned threshold = 0; threshold < 256; ++threshold) {
    const size_t word_count = threshold % 5;
    const ByteVector bytes = random_bytes(64 * word_count);
    for (const simd::Routines& set : both()) {
      Words marks(word_count);
      set.mark_at_least(bytes.data(), word_count, static_cast<uint8_t>(threshold), marks.data());
      for (size_t i = 0; i < bytes.size(); ++i) expect(bit_at(marks.data(), i) == (bytes[i] >= threshold), set.name);
    }
  }
});

Words random_words(size_t count) {
  Words words(count);
  for (uint64_t& word : words) {
    const uint64_t choices[] = {0, ~uint64_t{0}, random_below(SIZE_MAX), uint64_t{1} << random_below(64)};
    word = choices[random_below(4)];
  }
  return words;
}

const Test bitmaps("counting, extracting and ranking bits", [] {
  for (size_t round = 0; round < 300; ++round) {
    const size_t word_count = round % 66;
    const Words bits = random_words(word_count), mask = random_words(word_count);
    Words extracted(word_count + 1);
    std::vector<uint32_t> ranks;
    for (uint32_t i = 0, rank = 1000; i < 64 * word_count; rank += bit_at(bits.data(), i++)) {
      if (!bit_at(mask.data(), i)) continue;
      extracted[ranks.size() / 64] |= uint64_t{bit_at(bits.data(), i)} << ranks.size() % 64;
      ranks.push_back(rank);
    }
    for (const simd::Routines& set : both()) {
      expect(set.count_bits(mask.data(), word_count) == ranks.size(), "count");
      Words words(word_count + 1);
      expect(set.extract_bits(bits.data(), mask.data(), word_count, words.data()) == ranks.size(), "extracted count");
      expect(words == extracted, "extracted bits");
      std::vector<uint32_t> actual(ranks.size() + 7);
      set.rank_bits(mask.data(), bits.data(), word_count, 1000, actual.data());
      actual.resize(ranks.size());
      expect(actual == ranks, "ranks");
    }
  }
});

const Test checksums("CRC-32 at every length", [] {
  const ByteVector digits = {'1', '2', '3', '4', '5', '6', '7', '8', '9'};
  expect(crc32(digits) == 0xcbf43926, "the standard check value");
  for (size_t size = 0; size < 600; ++size) {
    const ByteVector bytes = random_bytes(size);
    expect(crc32(bytes) == ~simd::kPortable.update_crc32(~0u, bytes.data(), size), std::to_string(size) + " bytes");
  }
});

// By the value of each character, where the routines go by tables.
simd::Text classify_by_decoding(const ByteVector& text) {
  simd::Text kind = simd::Text::kAscii;
  for (size_t at = 0; at < text.size();) {
    const auto size = static_cast<size_t>(std::countl_one(text[at]));
    uint32_t point = text[at++] & 0x7f >> size;
    if (size == 0) continue;
    if (size == 1 || size > 4 || at + size - 1 > text.size()) return simd::Text::kInvalid;
    for (size_t i = 1; i < size; ++i, ++at) {
      if (text[at] >> 6 != 2) return simd::Text::kInvalid;
      point = point << 6 | (text[at] & 0x3f);
    }
    constexpr uint32_t kLeast[] = {0x80, 0x800, 0x10000};
    if (point < kLeast[size - 2] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
      return simd::Text::kInvalid;
    kind = simd::Text::kUtf8;
  }
  return kind;
}

void check_text(const ByteVector& part, size_t position, size_t size) {
  ByteVector text(size, 'a');
  std::copy_n(part.begin(), std::min(part.size(), size - position), text.begin() + position);
  const simd::Text expected = classify_by_decoding(text);
  for (const simd::Routines& set : both()) expect(set.classify_text(text.data(), size) == expected, set.name);
}

const Test text_pairs("UTF-8 that starts with any two bytes", [] {
  for (unsigned pair = 0; pair < 0x10000; ++pair) {
    ByteVector part = {static_cast<uint8_t>(pair >> 8), static_cast<uint8_t>(pair)};
    for (; part.size() <= 4; part.push_back(0x80 + random_below(64))) check_text(part, random_below(40), 44);
  }
});

const Test text_places("whole, cut and overlong characters at every place in a text", [] {
  const ByteVector parts[] = {{},
                              {0x80},
                              {0xc3},
                              {0xc3, 0xa9},
                              {0xc3, 0xa9, 0xa9},
                              {0xe2, 0x82},
                              {0xe2, 0x82, 0xac},
                              {0xf0, 0x9f, 0x98},
                              {0xf0, 0x9f, 0x98, 0x80},
                              {0xf0, 0x9f, 0x98, 0x80, 0x80}};
  for (const size_t size : {1, 18, 19, 34, 35, 64, 272, 288, 289, 544, 601}) {
    for (const ByteVector& part : parts) {
      for (size_t position = 0; position < size; ++position) check_text(part, position, size);
    }
  }
});

}  // namespace
}  // namespace marquetry::test
