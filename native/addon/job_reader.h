#pragma once

#include "addon/loans.h"
#include "kernels/encode/job.h"
#include "kernels/message.h"
#include "stored/stored_chunk.h"

namespace marquetry {

// Turns JavaScript's jobs into the kernels', and adds all that they point into to `memory`.
class JobReader {
 public:
  JobReader(const Loans& loans, std::vector<SharedBuffer>& memory) : loans_(loans), memory_(memory) {}

  void read(Napi::Object from, DecodeJob& job) {
    const auto inputs = from.Get("inputs").As<Napi::Array>();
    for (uint32_t i = 0, count = inputs.Length(); i < count; ++i) job.inputs.push_back(hold<uint8_t>(inputs.Get(i)));
    job.pages = hold<Page>(from.Get("pages"));
    read_column(from, job);
    job.skip_rows = integer(from.Get("skipRows"));
    job.selection = hold_unless_null<uint8_t>(from.Get("selection"));
    if (const Napi::Value dictionary = from.Get("dictionary"); !dictionary.IsNull()) {
      job.dictionary = values(dictionary.As<Napi::Object>());
    }
  }

  void read(Napi::Object from, ChunkJob& job) {
    read_column(from, job.column);
    job.stated = {job.column.codec, integer(from.Get("levelCount")), integer(from.Get("uncompressedSize"))};
    job.claimed_bytes = integer(from.Get("claimedBytes"));
    job.page_limit = from.Get("pageLimit").As<Napi::Number>();
    job.bytes_per_level = from.Get("bytesPerLevel").As<Napi::Number>();
    if (const Napi::Value part = from.Get("part"); part.IsObject()) {
      const auto rows = part.As<Napi::Object>();
      job.is_partial = true;
      job.column.skip_rows = integer(rows.Get("skipRows"));
      job.column.row_count = integer(rows.Get("rowCount"));
      job.column.selection = hold_unless_null<uint8_t>(rows.Get("selection"));
    }
    if (const Napi::Value source = from.Get("from"); !source.IsTypedArray()) {
      job.descriptor = descriptor(source.As<Napi::Object>());
      job.byte_offset = static_cast<int64_t>(integer(from.Get("byteOffset")));
      job.byte_length = integer(from.Get("byteLength"), INT32_MAX);
    } else {
      job.column.inputs.push_back(hold<uint8_t>(source));
    }
  }

  void read(Napi::Object from, ChunkJobs& jobs) {
    jobs.resize(from.As<Napi::Array>().Length());
    for (uint32_t i = 0; i < jobs.size(); ++i) read(from.Get(i).As<Napi::Object>(), jobs[i]);
  }

  static Descriptor descriptor(Napi::Object from) {
    return {from.Get("number").As<Napi::Number>(), from.Get("device").As<Napi::Number>(),
            from.Get("inode").As<Napi::Number>()};
  }

  void read(Napi::Object from, EncodeJob& job) {
    read_format(from, job);
    job.values = values(from.Get("values").As<Napi::Object>());
    job.picks = hold_unless_null<uint32_t>(from.Get("picks"));
    job.max_repetition = integer(from.Get("maxRepetition"));
    job.max_definition = integer(from.Get("maxDefinition"));
    job.repetition = hold_unless_null<uint8_t>(from.Get("repetition"));
    job.definition = hold_unless_null<uint8_t>(from.Get("definition"));
    job.page_ends = hold<PageEnd>(from.Get("pageEnds"));
    job.encoding = static_cast<Encoding>(integer(from.Get("encoding"), UINT32_MAX));
    job.dictionary_bytes = integer(from.Get("dictionaryBytes"));
    if (job.codec == Codec::kZstd) job.level = from.Get("level").As<Napi::Number>().Int32Value();
    if (const Napi::Value set = from.Get("ordering"); !set.IsNull()) job.ordering = ordering(set.As<Napi::Object>());
    job.bloom_blocks = integer(from.Get("bloomBlocks"));
  }

  void read(Napi::Object from, MessageJob& job) {
    const uint32_t count = from.As<Napi::Array>().Length();
    for (uint32_t i = 0; i < count; ++i) job.buffers.push_back(hold<uint8_t>(from.Get(i)));
  }

 private:
  template <class Job>
  static void read_format(Napi::Object from, Job& job) {
    job.codec = static_cast<Codec>(integer(from.Get("codec"), UINT32_MAX));
    job.physical_type = static_cast<PhysicalType>(integer(from.Get("physicalType"), UINT32_MAX));
    if (job.physical_type == PhysicalType::kFixedLenByteArray) job.type_length = integer(from.Get("typeLength"));
  }

  void read_column(Napi::Object from, DecodeJob& job) {
    read_format(from, job);
    job.nesting = hold<Repetition>(from.Get("nesting"));
    job.utf8 = from.Get("utf8").ToBoolean();
    job.row_count = integer(from.Get("rowCount"));
    job.byte_limit = integer(from.Get("byteLimit"));
    if (const Napi::Value set = from.Get("predicate"); set.IsObject())
      job.predicate = predicate(set.As<Napi::Object>());
  }

  static size_t integer(Napi::Value value, double limit = 0x1p53) {
    const double number = value.As<Napi::Number>().DoubleValue();
    require(number >= 0 && number <= limit, Fault::kBadJob);
    return static_cast<size_t>(number);
  }

  ValuesView values(Napi::Object from) {
    ValuesView view{integer(from.Get("count")), hold<uint8_t>(from.Get("bytes")), {}};
    if (const Napi::Value offsets = from.Get("offsets"); !offsets.IsNull()) view.offsets = hold<int32_t>(offsets);
    return view;
  }

  static Ordering ordering(Napi::Object from) {
    return {static_cast<Order>(integer(from.Get("order"), UINT32_MAX)), integer(from.Get("bitWidth"))};
  }

  Predicate predicate(Napi::Object from) {
    const auto [order, bit_width] = ordering(from);
    return {order, bit_width, values(from.Get("cuts").As<Napi::Object>()), from.Get("startsInside").ToBoolean(),
            from.Get("matchesNaN").ToBoolean()};
  }

  template <class T>
  std::optional<std::span<const T>> hold_unless_null(Napi::Value value) {
    return value.IsNull() ? std::nullopt : std::optional(hold<T>(value));
  }

  // Shares the memory of a typed array if it is the addon's own, and copies it otherwise.
  template <class T>
  std::span<const T> hold(Napi::Value value) {
    require(value.IsTypedArray(), Fault::kBadJob);
    const auto array = value.As<Napi::TypedArray>();
    void* data = nullptr;
    napi_value backing = nullptr;
    const napi_status status = napi_get_typedarray_info(value.Env(), array, nullptr, nullptr, &data, &backing, nullptr);
    const size_t size = array.ByteLength();
    require(status == napi_ok && size % sizeof(T) == 0 && array.ByteOffset() % alignof(T) == 0, Fault::kBadJob);
    const Napi::Value store(value.Env(), backing);
    SharedBuffer buffer = store.IsArrayBuffer() ? loans_.find(store.As<Napi::ArrayBuffer>()) : nullptr;
    if (!buffer) {
      buffer = std::make_shared<Buffer>(Buffer::copy_of({static_cast<const uint8_t*>(data), size}));
      data = buffer->data();
    }
    memory_.push_back(std::move(buffer));
    return {static_cast<const T*>(data), size / sizeof(T)};
  }

  const Loans& loans_;
  std::vector<SharedBuffer>& memory_;
};

}  // namespace marquetry
