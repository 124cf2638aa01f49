#include "kernels/encode/chunk.h"

#include <new>

#include "kernels/crc32.h"
#include "kernels/encode/check.h"
#include "kernels/encode/codec.h"
#include "kernels/encode/delta.h"
#include "kernels/encode/dictionary.h"
#include "kernels/encode/hybrid.h"
#include "kernels/encode/output.h"
#include "kernels/encode/plain.h"
#include "kernels/encode/statistics.h"

namespace marquetry {
namespace encode {
namespace {

bool has_encoding(PhysicalType type, Encoding encoding) {
  using enum PhysicalType;
  switch (encoding) {
    case Encoding::kPlain:
      return true;
    case Encoding::kRleDictionary:
      return type != kBoolean;
    case Encoding::kDeltaBinaryPacked:
      return type == kInt32 || type == kInt64;
    case Encoding::kDeltaLengthByteArray:
      return type == kByteArray;
    case Encoding::kDeltaByteArray:
      return type == kByteArray || type == kFixedLenByteArray;
    case Encoding::kByteStreamSplit:
      return type != kBoolean && type != kInt96 && type != kByteArray;
    default:
      return false;
  }
}

class ChunkEncoder {
 public:
  explicit ChunkEncoder(const EncodeJob& job) : job_(job), values_(job) {}

  EncodedChunk run() && {
    if (job_.encoding == Encoding::kRleDictionary) write_dictionary_page();
    // Growing by steps would copy the pages, and touch twice the memory. What is not used is never touched.
    if (!dictionary_ && job_.page_ends.size() > 1) chunk_.bytes.reserve(likely_size_limit());
    PageEnd start;
    for (const PageEnd& end : job_.page_ends) write_data_page(std::exchange(start, end), end);
    if (job_.bloom_blocks > 0) chunk_.bloom = bloom_filter();
    chunk_.bytes.shrink_to_fit();
    return std::move(chunk_);
  }

 private:
  size_t likely_size_limit() const {
    const size_t plain_size = job_.values.bytes.size() + job_.values.offsets.size_bytes();
    return plain_size + plain_size / 8;
  }

  void write_dictionary_page() {
    const Positions entries = dictionary_.emplace(values_, job_.dictionary_bytes).entries();
    chunk_.entry_count = entries.size();
    encode_plain(values_.at(entries), scratch_, body_);
    end_page({}, job_.has_byte_arrays());
  }

  void write_data_page(PageEnd start, PageEnd end) {
    write_levels(job_.repetition, job_.max_repetition, 0, start, end);
    write_levels(job_.definition, job_.max_definition, job_.max_definition, start, end);
    const Column values = values_.slice(start.values, end.values);
    std::span<const uint32_t> indices;
    if (dictionary_) {
      indices = dictionary_->indices().subspan(start.values, values.size());
      write_indices(indices);
    } else {
      write_values(values);
    }
    end_page(job_.ordering ? bounds_of(values, indices) : Bounds(), job_.has_byte_arrays() && !dictionary_);
  }

  // Their length in four bytes, then the hybrid encoding; nothing where the column has no such levels.
  void write_levels(const std::optional<Bytes>& levels, size_t max, size_t otherwise, PageEnd start, PageEnd end) {
    if (max == 0) return;
    const size_t length_at = body_.size(), count = end.levels - start.levels;
    body_.extend(4);
    if (levels) {
      encode_hybrid(levels->subspan(start.levels, count), std::bit_width(max), body_);
    } else {
      encode_repeats(static_cast<uint8_t>(otherwise), count, std::bit_width(max), body_);
    }
    store(body_.data() + length_at, static_cast<uint32_t>(body_.size() - length_at - 4));
  }

  void write_indices(std::span<const uint32_t> indices) {
    // Never 0, which not every reader takes.
    const auto bit_width = static_cast<uint8_t>(std::bit_width(std::max<size_t>(chunk_.entry_count, 2) - 1));
    put_byte(bit_width, body_);
    encode_hybrid(indices, bit_width, body_);
  }

  void write_values(const Column& values) {
    switch (job_.encoding) {
      case Encoding::kDeltaBinaryPacked:
        return encode_delta_binary_packed(values.items(scratch_), values.width(), body_);
      case Encoding::kDeltaLengthByteArray:
        return encode_delta_length_byte_array(values, body_);
      case Encoding::kDeltaByteArray:
        return encode_delta_byte_array(values, body_);
      case Encoding::kByteStreamSplit:
        return encode_byte_stream_split(values.items(scratch_), values.width(), body_);
      default:
        if (job_.physical_type == PhysicalType::kBoolean) return pack(values.items(scratch_), 1, body_);
        return encode_plain(values, scratch_, body_);
    }
  }

  Bounds bounds_of(const Column& values, std::span<const uint32_t> indices) {
    std::optional<std::vector<uint32_t>> positions;
    // NaNs are counted, so no float may be left out.
    if (job_.ordering->order != Order::kFloat) {
      positions = dictionary_ ? few_entries(indices) : few_distinct(values.picks(), values.position_count());
    }
    return find_bounds(positions ? values.at(*positions) : values, *job_.ordering, scratch_);
  }

  std::optional<std::vector<uint32_t>> few_entries(std::span<const uint32_t> indices) const {
    auto used = few_distinct(indices, chunk_.entry_count);
    if (!used) return {};
    for (uint32_t& entry : *used) entry = dictionary_->entries()[entry];
    return used;
  }

  Buffer bloom_filter() const {
    if (dictionary_) return build_bloom_filter(values_.at(dictionary_->entries()), job_.bloom_blocks);
    const auto positions = few_distinct(values_.picks(), values_.position_count());
    return build_bloom_filter(positions ? values_.at(*positions) : values_, job_.bloom_blocks);
  }

  void end_page(Bounds bounds, bool is_text) {
    require(body_.size() <= INT32_MAX, Fault::kTooLarge);
    const size_t start = chunk_.bytes.size();
    compress(job_.codec, job_.level, body_, chunk_.bytes, is_text);
    require(chunk_.bytes.size() <= INT32_MAX, Fault::kTooLarge);
    const Bytes stored = chunk_.bytes.span().subspan(start);
    *chunk_.pages.extend<EncodedPage>(1) = {uint32_t(stored.size()), uint32_t(body_.size()), crc32(stored), bounds};
    body_.set_size(0);
  }

  const EncodeJob& job_;
  const Column values_;
  std::optional<Dictionary> dictionary_;
  Buffer body_;
  Buffer scratch_;
  EncodedChunk chunk_;
};

}  // namespace
}  // namespace encode

EncodedChunk encode_chunk(const EncodeJob& job) {
  encode::check_job(job);
  require(encode::has_encoding(job.physical_type, job.encoding), Fault::kUnsupportedEncoding);
  try {
    return encode::ChunkEncoder(job).run();
  } catch (const std::bad_alloc&) {
    throw KernelFault{Fault::kOutOfMemory};
  }
}

size_t estimate_cost(const EncodeJob& job) {
  const size_t level_count = job.page_ends.empty() ? 0 : job.page_ends.back().levels;
  const size_t mean_size = job.values.bytes.size() / std::max<size_t>(job.values.count, 1);
  const size_t size = level_count + job.written_count() * (mean_size + 4) + 32 * job.bloom_blocks;
  return job.codec == Codec::kZstd ? size * (1 + size_t(std::max(job.level, 1))) : size;
}

}  // namespace marquetry
