// Rows are sorted by the first word of the first key, then each run of ties by the next word, and so on through the
// keys.
#include "kernels/query/sort.h"

#include <numeric>

#include "kernels/query/words.h"

namespace marquetry::query {
namespace {

constexpr size_t kMinRadixCount = 256;
constexpr size_t kMaxDigitBits = 11;

// Rows that tie so far, in ascending order.
struct Ties {
  size_t begin;
  size_t end;
  size_t key;
  size_t depth;
  bool may_have_nulls;
};

// Sorts by the lowest `bit_count` bits of the upper halves, and returns where the items then are.
uint64_t* sort_items(uint64_t* items, uint64_t* spare, size_t count, size_t bit_count) {
  if (count < kMinRadixCount) {
    std::sort(items, items + count);
    return items;
  }
  const size_t pass_count = (bit_count + kMaxDigitBits - 1) / kMaxDigitBits;
  for (size_t pass = 0; pass < pass_count; ++pass, std::swap(items, spare)) {
    const size_t digit_bits = (bit_count + pass_count - 1) / pass_count, shift = 32 + pass * digit_bits;
    const uint64_t mask = low_bits(digit_bits);
    uint32_t starts[size_t{1} << kMaxDigitBits];
    std::fill_n(starts, mask + 1, 0);
    for (size_t i = 0; i < count; ++i) ++starts[items[i] >> shift & mask];
    std::exclusive_scan(starts, starts + mask + 1, starts, uint32_t{0});
    for (size_t i = 0; i < count; ++i) spare[starts[items[i] >> shift & mask]++] = items[i];
  }
  return items;
}

// The greatest of the `wanted` least words. `spare` has room for all the words.
uint64_t nth_least(std::span<const uint64_t> words, size_t wanted, uint64_t* spare) {
  const size_t room = std::min(words.size(), 2 * wanted + kMinRadixCount);
  size_t count = 0;
  uint64_t bound = UINT64_MAX;
  const auto tighten = [&] {
    if (count < wanted) return;
    std::nth_element(spare, spare + wanted - 1, spare + count);
    bound = spare[(count = wanted) - 1];
  };
  // From the end that looks better, so that sorted words do not each improve on the last.
  const bool goes_back = words.back() < words.front();
  for (size_t i = 0; i < words.size(); ++i) {
    const uint64_t word = words[goes_back ? words.size() - 1 - i : i];
    if (word >= bound) continue;
    spare[count++] = word;
    if (count == room) tighten();
  }
  tighten();
  return bound;
}

class Sorter {
 public:
  explicit Sorter(const SortJob& job)
      : job_(job),
        limit_(std::min(job.limit, job.row_count)),
        rows_(job.row_count),
        words_(job.row_count),
        spare_(job.row_count) {
    std::iota(rows_.data(), rows_.data() + job.row_count, uint32_t{0});
  }

  Array<uint32_t> run() {
    start_key(0, job_.row_count, 0);
    while (!pending_.empty()) {
      Ties ties = pending_.back();
      pending_.pop_back();
      if (ties.may_have_nulls) set_nulls_aside(ties);
      if (matters(ties.begin, ties.end)) sort_by_word(ties);
    }
    Array<uint32_t> first(limit_);
    std::copy_n(rows_.data(), limit_, first.data());
    return first;
  }

 private:
  bool matters(size_t begin, size_t end) const { return end - begin > 1 && begin < limit_; }

  void start_key(size_t begin, size_t end, size_t key) {
    if (key < job_.keys.size() && matters(begin, end)) pending_.push_back({begin, end, key, 0, has_nulls_[key]});
  }

  void set_nulls_aside(Ties& ties) {
    const SortKey& key = job_.keys[ties.key];
    const auto rows = rows_.span().subspan(ties.begin, ties.end - ties.begin);
    size_t early_count = 0, late_count = 0;
    for (const uint32_t row : rows) {
      const size_t piece = key.pieces.piece_of(row);
      const bool is_early = key.pieces[piece].is_present(row - key.pieces.start_of(piece)) != key.has_nulls_first;
      spare_[late_count] = rows[early_count] = row;
      early_count += is_early;
      late_count += !is_early;
    }
    for (size_t i = 0; i < late_count; ++i) rows[early_count + i] = static_cast<uint32_t>(spare_[i]);
    const size_t middle = ties.begin + early_count;
    if (key.has_nulls_first) {
      start_key(std::exchange(ties.begin, middle), middle, ties.key + 1);
    } else {
      start_key(middle, std::exchange(ties.end, middle), ties.key + 1);
    }
  }

  // Keeps the rows that may come before the limit, with their words, and returns how many they are.
  size_t drop_late_rows(std::span<uint32_t> rows, size_t wanted) {
    if (wanted > rows.size() / 4) return rows.size();
    const auto words = words_.span().first(rows.size());
    const uint64_t bound = nth_least(words, wanted, spare_.data());
    size_t count = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      if (words[i] > bound) continue;
      words[count] = words[i];
      rows[count++] = rows[i];
    }
    return count;
  }

  void sort_by_word(const Ties& ties) {
    const SortKey& key = job_.keys[ties.key];
    auto rows = rows_.span().subspan(ties.begin, ties.end - ties.begin);
    uint64_t* const words = words_.data();
    key.pieces.for_each_piece(rows, [&](size_t piece, size_t begin, size_t end) {
      read_words(key.pieces[piece], ties.depth, rows.subspan(begin, end - begin), key.pieces.start_of(piece),
                 words + begin);
    });
    const uint64_t flip = key.is_descending ? UINT64_MAX : 0;
    if (key.is_descending) std::transform(words, words + rows.size(), words, std::bit_not());
    rows = rows.first(drop_late_rows(rows, limit_ - ties.begin));

    uint64_t least = UINT64_MAX, greatest = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      least = std::min(least, words[i]);
      greatest = std::max(greatest, words[i]);
    }
    // An item holds the highest 32 bits that differ, over its row. Rows that tie in those go round again.
    const auto bit_count = size_t(std::bit_width(greatest - least));
    const size_t shift = bit_count - std::min<size_t>(bit_count, 32);
    for (size_t i = 0; i < rows.size(); ++i) words[i] = (words[i] - least) >> shift << 32 | rows[i];
    const uint64_t* const items = sort_items(words, spare_.data(), rows.size(), bit_count - shift);
    for (size_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<uint32_t>(items[i]);

    const Order order = key.pieces[0].order;
    if (shift == 0 && key.pieces[0].holds_numbers() && ties.key + 1 == job_.keys.size()) return;
    for (size_t first = 0, last = 0; first < rows.size(); first = last) {
      while (last < rows.size() && items[last] >> 32 == items[first] >> 32) ++last;
      const size_t begin = ties.begin + first, end = ties.begin + last;
      if (!matters(begin, end)) continue;
      if (shift > 0 || has_next_word(order, ties.depth, (least + (items[first] >> 32)) ^ flip)) {
        pending_.push_back({begin, end, ties.key, ties.depth + (shift == 0), false});
      } else {
        start_key(begin, end, ties.key + 1);
      }
    }
  }

  std::vector<bool> keys_with_nulls() const {
    std::vector<bool> flags;
    for (const SortKey& key : job_.keys) flags.push_back(key.pieces.has_validity());
    return flags;
  }

  const SortJob& job_;
  const size_t limit_;
  const std::vector<bool> has_nulls_ = keys_with_nulls();
  Array<uint32_t> rows_;
  Array<uint64_t> words_;
  Array<uint64_t> spare_;
  std::vector<Ties> pending_;
};

// The rank of each entry of the dictionaries, by its EntryNumbers.
Array<uint32_t> rank_entries(const Pieces& pieces) {
  std::vector<Vector> dictionaries;
  for (size_t piece = 0; piece < pieces.vectors().size(); ++piece) {
    if (piece == 0 || !pieces[piece].shares_dictionary(pieces[piece - 1]))
      dictionaries.push_back(pieces[piece].dictionary());
  }
  const Pieces entries(std::move(dictionaries));
  const Array<uint32_t> order = Sorter({entries.row_count(), SIZE_MAX, {{false, false, entries}}}).run();
  Array<uint32_t> ranks(order.size());
  Bytes previous;
  for (uint32_t i = 0, rank = 0; i < order.size(); ++i) {
    const size_t piece = entries.piece_of(order[i]);
    const Bytes entry = identity_of(entries[0].order, entries[piece].entry(order[i] - entries.start_of(piece)));
    ranks[order[i]] = rank += !std::equal(entry.begin(), entry.end(), previous.begin(), previous.end());
    previous = entry;
  }
  return ranks;
}

// Where entries repeat, they are sorted once, and the rows by their ranks. The new pieces point into the result.
Array<uint32_t> replace_by_ranks(Pieces& pieces) {
  if (!pieces.all_have_indices()) return {};
  const EntryNumbers entries(pieces);
  if (entries.count > pieces.row_count()) return {};
  const Array<uint32_t> rank_of_entry = rank_entries(pieces);
  Array<uint32_t> ranks(pieces.row_count(), 0);
  std::vector<Vector> ranked;
  for (size_t piece = 0; piece < pieces.vectors().size(); ++piece) {
    const Vector& vector = pieces[piece];
    uint32_t* const out = ranks.data() + pieces.start_of(piece);
    for_each_present(vector, 0, vector.count,
                     [&](size_t slot) { out[slot] = rank_of_entry[entries.firsts[piece] + vector.entry_of(slot)]; });
    const Bytes bytes(reinterpret_cast<const uint8_t*>(out), 4 * vector.count);
    ranked.push_back({vector.count, Order::kUnsigned, 4, 0, bytes, {}, {}, vector.validity});
  }
  pieces = Pieces(std::move(ranked));
  return ranks;
}

}  // namespace

Array<uint32_t> sort(SortJob job) {
  require(job.row_count < kNoRow, Fault::kBadJob);
  std::vector<Array<uint32_t>> ranks;
  for (SortKey& key : job.keys) {
    key.pieces.check_alike();
    require(key.pieces.row_count() == job.row_count, Fault::kBadJob);
    ranks.push_back(replace_by_ranks(key.pieces));
  }
  return Sorter(job).run();
}

}  // namespace marquetry::query
