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

}  // namespace
}  // namespace marquetry::test
