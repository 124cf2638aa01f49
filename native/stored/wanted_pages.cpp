#include "stored/wanted_pages.h"

#include "kernels/selection.h"

namespace marquetry {
namespace {

// Room for a header with the statistics of any but long values.
constexpr size_t kProbeSize = 512;

std::vector<Page> walk(const StatedPages& stated, size_t chunk_size, const ReadChunk& read) {
  uint8_t probe[kProbeSize];
  size_t begin = 0, end = 0, page_count = 0;
  return read_page_headers(chunk_size, stated, [&](size_t position) {
    require(page_count++ <= kMaxWalkedPages, Fault::kBadJob);
    if (end < std::min(position + kProbeSize / 2, chunk_size)) {
      begin = position;
      end = std::min(position + kProbeSize, chunk_size);
      read(begin, {probe, end - begin});
    }
    return Bytes(probe + (position - begin), end - position);
  });
}

// As dictionary indices, so that it has no say in whether the result keeps the dictionary.
Page without_bytes(const Page& page) {
  Page blank{};
  blank.encoding = Encoding::kRleDictionary;
  blank.level_count = page.level_count;
  return blank;
}

size_t end_of(const Page& page) { return size_t{page.byte_offset} + page.stored_size; }

// Neighbours are read together, with the headers between them.
Buffer read_bodies(std::vector<Page>& table, const ReadChunk& read) {
  struct Range {
    size_t begin, end;
  };
  std::vector<Range> ranges;
  size_t size = 0;
  for (Page& page : table) {
    if (page.stored_size == 0) {
      page.byte_offset = 0;
      continue;
    }
    if (ranges.empty() || page.byte_offset > ranges.back().end + kProbeSize)
      ranges.push_back({page.byte_offset, page.byte_offset});
    size += end_of(page) - ranges.back().end;
    ranges.back().end = end_of(page);
    page.byte_offset = static_cast<uint32_t>(size - page.stored_size);
  }
  Buffer stored;
  stored.reserve(size);
  for (const auto [begin, end] : ranges) read(begin, {stored.extend(end - begin), end - begin});
  return stored;
}

}  // namespace

WantedPages read_wanted_pages(const DecodeJob& column, const StatedPages& stated, size_t chunk_size,
                              const ReadChunk& read) {
  require(std::ranges::count(column.nesting, Repetition::kRepeated) == 0, Fault::kBadJob);
  WantedPages wanted;
  wanted.table = walk(stated, chunk_size, read);
  const RowSelection rows(column);
  const bool has_dictionary = wanted.table[0].type == PageType::kDictionaryPage;
  bool needs_dictionary = false;
  size_t first_row = 0;
  for (Page& page : std::span(wanted.table).subspan(has_dictionary)) {
    if (rows.count_wanted(first_row, page.level_count) > 0) {
      needs_dictionary |= page.has_indices();
      ++wanted.data_page_count;
    } else {
      page = without_bytes(page);
      ++wanted.skipped_page_count;
    }
    first_row += page.level_count;
  }
  if (has_dictionary && !needs_dictionary) wanted.table.erase(wanted.table.begin());
  wanted.stored = read_bodies(wanted.table, read);
  return wanted;
}

}  // namespace marquetry
