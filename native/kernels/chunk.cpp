#include "kernels/chunk.h"

#include <new>

#include "kernels/assembly.h"
#include "kernels/byte_stream_split.h"
#include "kernels/compare.h"
#include "kernels/delta.h"
#include "kernels/dictionary.h"
#include "kernels/page.h"
#include "kernels/plain.h"
#include "kernels/utf8.h"

namespace marquetry {
namespace {

// The bytes of one item as it is decoded; 0 for BYTE_ARRAY, and for a job that names no type.
size_t item_width(const DecodeJob& job) { return item_width(job.physical_type, job.type_length); }

ValueBuilder builder_for(const DecodeJob& job) {
  return job.physical_type == PhysicalType::kByteArray ? ValueBuilder::of_byte_arrays()
                                                       : ValueBuilder::of_items(item_width(job));
}

bool is_dictionary_page(const Page& page) { return page.type == PageType::kDictionaryPage; }

// The size of the dictionary, if the result is to be indices into it.
std::optional<size_t> kept_dictionary_size(const DecodeJob& job) {
  const auto needs_values = [](const Page& page) { return !is_dictionary_page(page) && !page.has_indices(); };
  if (job.predicate || job.physical_type != PhysicalType::kByteArray || std::ranges::any_of(job.pages, needs_values))
    return {};
  if (job.dictionary) return job.dictionary->count;
  if (!job.pages.empty() && is_dictionary_page(job.pages[0])) return job.pages[0].level_count;
  return {};
}

// The most that byte arrays take if they are made from prefixes or copied out of a dictionary, or else 0.
double most_expanded_bytes(const DecodeJob& job) {
  if (job.physical_type != PhysicalType::kByteArray || kept_dictionary_size(job)) return 0;
  double count = 0, longest = job.dictionary ? job.dictionary->bytes.size() : 0;
  for (const Page& page : job.pages) {
    if (page.encoding == Encoding::kDeltaByteArray || (page.has_indices() && !job.predicate)) count += page.level_count;
    longest = std::max<double>(longest, page.decoded_size());
  }
  return count * longest;
}

// Sizes for the first allocation of each buffer, which spare it from growing.
struct Forecast {
  size_t row_count, slot_count, byte_array_bytes;
};

Forecast forecast(const DecodeJob& job) {
  size_t level_count = 0, decoded_size = 0, input_size = 0;
  for (const Bytes input : job.inputs) input_size += input.size();
  for (const Page& page : job.pages) {
    if (!is_dictionary_page(page)) level_count += page.level_count;
    decoded_size += page.decoded_size();
  }
  const size_t row_count = RowSelection(job).count_wanted(0, level_count);
  const bool has_lists = std::ranges::count(job.nesting, Repetition::kRepeated) > 0;
  const size_t all_rows = has_lists ? std::min(level_count, job.skip_rows + job.row_count) : level_count;
  // Claims are believed only in proportion to the bytes that are really there.
  const size_t credible_size = (size_t{4} << 20) + 32 * input_size;
  const auto wanted_part = [&](size_t total) {
    if (row_count == all_rows) return total;
    return static_cast<size_t>(static_cast<double>(total) / static_cast<double>(all_rows) * row_count) + 1;
  };
  const size_t credible_count = credible_size / std::max<size_t>(item_width(job), 4);
  return {std::min(row_count, credible_count),
          std::min(has_lists ? wanted_part(level_count) : row_count, credible_count),
          std::min(wanted_part(decoded_size), credible_size) + kPlainCopySize};
}

class RunDecoder {
 public:
  RunDecoder(const DecodeJob& job, const Forecast& expected, std::optional<size_t> kept_dictionary_size)
      : job_(job),
        width_(item_width(job)),
        keeps_indices_(kept_dictionary_size.has_value()),
        entries_(builder_for(job)),
        values_(keeps_indices_  ? ValueBuilder::of_items(index_width_for(*kept_dictionary_size))
                : job.predicate ? ValueBuilder::of_items(1)
                                : builder_for(job)),
        assembler_(job, expected.row_count, expected.slot_count, values_) {
    values_.limit_bytes(job.byte_limit);
    values_.reserve(expected.slot_count, std::min(expected.byte_array_bytes, job.byte_limit));
    if (job.predicate) check_predicate(*job.predicate, job.physical_type, width_);
    if (job.dictionary) adopt_dictionary(*job.dictionary);
    match_dictionary();
  }

  void read_page(const Page& page) {
    StoredPage stored = locate_page(job_, page);
    if (is_dictionary_page(page)) {
      require(&page == job_.pages.data() && !job_.dictionary, Fault::kBadJob);
      read_dictionary(page.level_count, stored.body);
      return match_dictionary();
    }
    require(page.type == PageType::kDataPage || page.type == PageType::kDataPageV2, Fault::kBadJob);
    if (page.has(PageFlag::kAfterGap)) assembler_.note_gap();
    if (assembler_.max_repetition() == 0 && take_flat_shortcut(page, stored)) return;
    read_data_page(page, stored);
  }

  DecodedRun finish() && {
    DecodedRun run;
    run.started_rows = assembler_.started_rows();
    run.levels = std::move(assembler_).finish();
    if (keeps_indices_) {
      run.index_width = values_.width();
      run.indices = std::move(values_).finish().bytes;
      if (!job_.dictionary) run.values = std::move(entries_).finish();
    } else {
      const bool is_bitmap = is(PhysicalType::kBoolean) || job_.predicate;
      run.values = is_bitmap ? std::move(values_).finish_as_bitmap() : std::move(values_).finish();
    }
    return run;
  }

 private:
  bool is(PhysicalType type) const { return job_.physical_type == type; }
  bool is_stored_as_items() const { return !is(PhysicalType::kBoolean) && !is(PhysicalType::kByteArray); }

  void adopt_dictionary(const ValuesView& dictionary) {
    dictionary_ = dictionary;
    require(dictionary.count <= UINT32_MAX, Fault::kBadJob);
    if (is(PhysicalType::kByteArray)) {
      require(dictionary.count < dictionary.offsets.size(), Fault::kBadJob);
    } else if (is(PhysicalType::kBoolean)) {
      require(bytes_for(dictionary.count) <= dictionary.bytes.size(), Fault::kBadJob);
      decode_entries(dictionary.count, dictionary.bytes);
    } else {
      require(dictionary.count * width_ <= dictionary.bytes.size(), Fault::kBadJob);
    }
  }

  void read_dictionary(size_t entry_count, const Compressed& body) {
    if (is(PhysicalType::kBoolean)) return decode_entries(entry_count, body.content(scratch_));
    if (is(PhysicalType::kByteArray)) {
      entries_.bytes().reserve(kPlainCopySize + body.size());
      return decode_entries(entry_count, byte_array_content(body, entries_.bytes(), scratch_));
    }
    const Bytes items = body.content(entries_.bytes());
    require(entry_count * width_ <= items.size(), Fault::kBadValues);
    dictionary_ = ValuesView{entry_count, items, {}};
  }

  void decode_entries(size_t entry_count, Bytes plain) {
    entries_.reserve(std::min(entry_count, plain.size() / 4), plain.size());
    SelectiveReader([&] { return open_plain(plain, job_.physical_type, width_); }, entries_).read(entry_count);
    check_text(entries_, 0);
    dictionary_ = entries_.view();
  }

  // From here on the dictionary stands for the verdicts on its entries.
  void match_dictionary() {
    if (!job_.predicate || !dictionary_) return;
    match_values(*job_.predicate, *dictionary_, width_, entry_flags_);
    dictionary_ = entry_flags_.view();
    odd_entry_ = find_odd_entry(dictionary_->bytes);
  }

  void check_text(const ValueBuilder& values, size_t first) const {
    if (job_.utf8 && values.holds_byte_arrays()) require(are_utf8(values.view(), first), Fault::kInvalidUtf8);
  }

  // Returns whether that was all there is to do for a page outside any list.
  bool take_flat_shortcut(const Page& page, StoredPage& stored) {
    const size_t wanted_count = assembler_.count_wanted_rows(page.level_count);
    if (wanted_count == 0 && page.level_count > 0) {
      assembler_.skip_rows(page.level_count);
      return true;
    }
    if (wanted_count < page.level_count || page.encoding != Encoding::kPlain || !is_stored_as_items()) return false;
    if (job_.predicate) return false;
    if (!decompress_into_output(page, stored, assembler_.max_definition(), values_, scratch_)) return false;
    assembler_.append_valid_rows(page.level_count);
    return true;
  }

  bool copies_byte_arrays(const Page& page) const {
    return page.encoding == Encoding::kPlain && values_.holds_byte_arrays();
  }

  PageSections split_page(const Page& page, const StoredPage& stored) {
    if (page.type == PageType::kDataPageV2) return {{stored.repetition}, {stored.definition}, stored.body};
    const unsigned repetition = assembler_.max_repetition(), definition = assembler_.max_definition();
    return copies_byte_arrays(page)
               ? split_v1_byte_arrays(page, stored.body, repetition, definition, values_.bytes(), scratch_)
               : split_v1_page(page, stored.body.content(scratch_), repetition, definition);
  }

  void read_data_page(const Page& page, const StoredPage& stored) {
    const PageSections sections = split_page(page, stored);
    const size_t first = values_.count();
    const auto open = [&] {
      auto values =
          open_values(page, copies_byte_arrays(page) ? byte_array_content(sections.values, values_.bytes(), scratch_)
                                                     : sections.values.content(scratch_));
      if (!job_.predicate || page.has_indices()) return values;
      // No value that is made from prefixes is longer than its page.
      const size_t step = page.encoding == Encoding::kDeltaByteArray
                              ? std::max<size_t>(job_.byte_limit / (page.decoded_size() + 1), 1)
                              : SIZE_MAX;
      return open_matching(std::move(values), builder_for(job_), *job_.predicate, step);
    };
    SelectiveReader reader(open, values_);
    assembler_.read_page(page.level_count, sections.repetition, sections.definition, reader);
    reader.finish();
    check_text(values_, first);
  }

  std::unique_ptr<ValueDecoder> open_values(const Page& page, Bytes bytes) const {
    using enum PhysicalType;
    switch (page.encoding) {
      case Encoding::kPlain:
        return open_plain(bytes, job_.physical_type, width_);
      case Encoding::kPlainDictionary:
      case Encoding::kRleDictionary:
        require(dictionary_.has_value(), Fault::kBadDictionaryIndex);
        if (keeps_indices_) return open_dictionary_indices(bytes, dictionary_->count);
        if (odd_entry_) return open_odd_entry(bytes, dictionary_->count, *odd_entry_);
        return open_dictionary_values(bytes, *dictionary_);
      case Encoding::kRle:
        if (is(kBoolean)) return open_rle_booleans(bytes);
        break;
      case Encoding::kDeltaBinaryPacked:
        if (is(kInt32) || is(kInt64)) return open_delta_binary_packed(bytes, width_);
        break;
      case Encoding::kDeltaLengthByteArray:
        if (is(kByteArray)) return open_delta_length_byte_array(bytes);
        break;
      case Encoding::kDeltaByteArray:
        if (is(kByteArray) || is(kFixedLenByteArray)) return open_delta_byte_array(bytes);
        break;
      case Encoding::kByteStreamSplit:
        if (is_stored_as_items() && !is(kInt96)) return open_byte_stream_split(bytes, width_);
        break;
    }
    throw KernelFault{Fault::kUnsupportedEncoding};
  }

  const DecodeJob& job_;
  const size_t width_;
  const bool keeps_indices_;
  // The decompressed content of the present page.
  Buffer scratch_;
  // Owns `dictionary_`, unless that lies in the job's own memory.
  ValueBuilder entries_;
  ValueBuilder entry_flags_ = ValueBuilder::of_items(1);
  std::optional<ValuesView> dictionary_;
  std::optional<OddEntry> odd_entry_;
  ValueBuilder values_;
  Assembler assembler_;
};

}  // namespace

DecodedRun decode_run(const DecodeJob& job) {
  int32_t page = -1;
  try {
    require(job.physical_type <= PhysicalType::kFixedLenByteArray && item_width(job) <= INT32_MAX, Fault::kBadJob);
    RunDecoder decoder(job, forecast(job), kept_dictionary_size(job));
    for (const Page& row : job.pages) {
      ++page;
      decoder.read_page(row);
    }
    page = -1;
    return std::move(decoder).finish();
  } catch (const KernelFault& thrown) {
    throw KernelFault{thrown.fault, page};
  } catch (const std::bad_alloc&) {
    throw KernelFault{Fault::kOutOfMemory, page};
  }
}

size_t estimate_cost(const DecodeJob& job) {
  const size_t level_cost = std::clamp<size_t>(item_width(job), 1, UINT16_MAX);
  size_t cost = 0;
  for (const Page& page : job.pages) cost += page.stored_size + page.decoded_size() + page.level_count * level_cost;
  // Few pages come near that bound, so it counts only as far as it keeps a small job off the caller's thread.
  return std::max(cost, static_cast<size_t>(std::min<double>(most_expanded_bytes(job) / 16, 1 << 16)));
}

}  // namespace marquetry
