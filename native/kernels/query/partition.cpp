#include "kernels/query/partition.h"

#include "kernels/query/words.h"

namespace marquetry::query {
namespace {

constexpr uint32_t mix(uint32_t hash, uint32_t word) {
  const uint32_t spread = (hash ^ word) * 0x9e3779b1;
  return spread ^ spread >> 15;
}

uint32_t hash_bytes(Bytes bytes) {
  auto hash = static_cast<uint32_t>(bytes.size());
  size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) hash = mix(hash, load<uint32_t>(bytes.data() + at));
  for (; at < bytes.size(); ++at) hash = mix(hash, bytes[at]);
  return hash;
}

void mix_in_words(const Vector& vector, std::span<const uint32_t> rows, size_t start, uint32_t* hashes) {
  uint64_t words[kBlockSize];
  for (size_t first = 0; first < rows.size(); first += kBlockSize) {
    const auto block = rows.subspan(first, std::min(kBlockSize, rows.size() - first));
    read_words(vector, vector.order == Order::kInt96 ? 1 : 0, block, start, words);
    if (vector.validity) {
      for (size_t i = 0; i < block.size(); ++i) words[i] = vector.is_present(block[i] - start) ? words[i] : 0;
    }
    for (size_t i = 0; i < block.size(); ++i) {
      hashes[first + i] = mix(mix(hashes[first + i], uint32_t(words[i])), uint32_t(words[i] >> 32));
    }
  }
}

void mix_in_bytes(const Vector& vector, std::span<const uint32_t> rows, size_t start, uint32_t* hashes) {
  const auto hash_entry = [&](size_t entry) { return hash_bytes(identity_of(vector.order, vector.entry(entry))); };
  const bool do_entries_repeat = vector.entry_count() < rows.size();
  Array<uint32_t> of_entry(do_entries_repeat ? vector.entry_count() : 0);
  for (size_t entry = 0; entry < of_entry.size(); ++entry) of_entry[entry] = hash_entry(entry);
  for (size_t i = 0; i < rows.size(); ++i) {
    uint32_t hash = 0;
    if (const size_t slot = rows[i] - start; vector.is_present(slot)) {
      hash = do_entries_repeat ? of_entry[vector.entry_of(slot)] : hash_entry(vector.entry_of(slot));
    }
    hashes[i] = mix(hashes[i], hash);
  }
}

}  // namespace

Array<uint32_t> partitions_of(std::span<const Pieces> keys, std::span<const uint32_t> rows) {
  Array<uint32_t> hashes(rows.size(), 0);
  for (const Pieces& pieces : keys) {
    const bool holds_bytes = pieces[0].order == Order::kBytes || pieces[0].order == Order::kDecimal;
    pieces.for_each_piece(rows, [&](size_t piece, size_t begin, size_t end) {
      const auto mix_in = holds_bytes ? mix_in_bytes : mix_in_words;
      mix_in(pieces[piece], rows.subspan(begin, end - begin), pieces.start_of(piece), hashes.data() + begin);
    });
  }
  for (uint32_t& hash : hashes.span()) hash = hash * 0x85ebca6b >> (32 - kPartitionBits);
  return hashes;
}

}  // namespace marquetry::query
