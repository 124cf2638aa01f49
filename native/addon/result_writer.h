#pragma once

#include <cstring>

#include "addon/loans.h"
#include "kernels/encode/job.h"
#include "kernels/message.h"
#include "stored/stored_chunk.h"

namespace marquetry {

// Below this, a copy is cheaper than an external ArrayBuffer and its finalizer.
constexpr size_t kMinExternalSize = size_t{16} << 10;

// Turns the kernels' results into JavaScript's, whose buffers take over their memory.
class ResultWriter {
 public:
  ResultWriter(Napi::Env env, Loans& loans, size_t min_external_size = kMinExternalSize)
      : env_(env), loans_(loans), min_external_size_(min_external_size) {}

  Napi::Value write(const KernelFault& fault) const {
    return object(
        {field("fault", number(static_cast<size_t>(fault.fault))), field("page", Napi::Number::New(env_, fault.page))});
  }

  // Once young buffers hold 32 MB, V8 collects the young generation whenever it allocates another one itself. In the
  // middle of a read that only makes the results old, and freeing them then takes a full collection. So a large run
  // lends its small buffers too.
  Napi::Value write(DecodedRun& run) const {
    const size_t size = run.indices ? run.indices->size() : run.values ? run.values->bytes.size() : 0;
    return ResultWriter(env_, loans_, size >= kMinExternalSize ? 1 : kMinExternalSize).write_run(run);
  }

  Napi::Value write(DecodedChunk& chunk) const {
    const auto run = write(chunk.run).As<Napi::Object>();
    run.DefineProperty(field("dataPageCount", number(chunk.data_page_count)));
    if (chunk.bytes_read > 0) {
      run.DefineProperties(
          {field("skippedPageCount", number(chunk.skipped_page_count)), field("bytesRead", number(chunk.bytes_read))});
    }
    return run;
  }

  Napi::Value write(DecodedChunks& chunks) const {
    Napi::Array results = Napi::Array::New(env_, chunks.size());
    for (uint32_t i = 0; i < chunks.size(); ++i) results.Set(i, chunks[i] ? write(*chunks[i]) : env_.Undefined());
    return results;
  }

  Napi::Value write(EncodedChunk& chunk) const {
    return object({field("bytes", array<uint8_t>(std::move(chunk.bytes))),
                   field("pages", array<uint32_t>(std::move(chunk.pages))),
                   field("entryCount", number(chunk.entry_count)), field("bloom", array<uint8_t>(chunk.bloom))});
  }

  Napi::Value write(MessageReply& reply) const {
    Napi::Array buffers = Napi::Array::New(env_, reply.buffers.size());
    for (uint32_t i = 0; i < reply.buffers.size(); ++i) buffers.Set(i, array<uint8_t>(std::move(reply.buffers[i])));
    return buffers;
  }

  Napi::ArrayBuffer array_buffer(Buffer&& contents) const {
    const size_t size = contents.size();
    // Node 20 has no longer buffer.
    require(size <= UINT32_MAX, Fault::kTooLarge);
    const SharedBuffer buffer = std::make_shared<Buffer>(std::move(contents));
    Napi::ArrayBuffer store = size >= min_external_size_ ? loans_.lend(env_, buffer) : Napi::ArrayBuffer();
    if (store.IsEmpty()) {
      store = size < kMinExternalSize ? Napi::ArrayBuffer::New(env_, size) : construct_array_buffer(size);
      if (size > 0) std::memcpy(store.Data(), buffer->data(), size);
    }
    return store;
  }

 private:
  Napi::Value write_run(DecodedRun& run) const {
    Napi::Array levels = Napi::Array::New(env_, run.levels.size());
    for (uint32_t i = 0; i < run.levels.size(); ++i) levels.Set(i, write(run.levels[i]));
    const Napi::Value indices = run.index_width == 1   ? array<uint8_t>(run.indices)
                                : run.index_width == 2 ? array<uint16_t>(run.indices)
                                                       : array<uint32_t>(run.indices);
    return object({field("startedRows", number(run.started_rows)), field("levels", levels),
                   field("values", run.values ? write(*run.values) : env_.Null()), field("indices", indices)});
  }

  // JavaScript's constructor throws when memory runs out, where napi_create_arraybuffer ends the process.
  Napi::ArrayBuffer construct_array_buffer(size_t size) const {
    return env_.Global().Get("ArrayBuffer").As<Napi::Function>().New({number(size)}).As<Napi::ArrayBuffer>();
  }

  template <class T>
  Napi::Value array(Buffer&& contents) const {
    const size_t length = contents.size() / sizeof(T);
    return Napi::TypedArrayOf<T>::New(env_, length, array_buffer(std::move(contents)), 0);
  }

  Napi::Value write(DecodedLevel& level) const {
    return object({field("slotCount", number(level.slot_count)), field("nullCount", number(level.null_count)),
                   field("validity", array<uint8_t>(level.validity)), field("offsets", array<int32_t>(level.offsets))});
  }

  Napi::Value write(Values& values) const {
    return object({field("count", number(values.count)), field("bytes", array<uint8_t>(std::move(values.bytes))),
                   field("offsets", array<int32_t>(values.offsets))});
  }

  template <class T>
  Napi::Value array(std::optional<Buffer>& contents) const {
    return contents ? array<T>(std::move(*contents)) : env_.Null();
  }

  Napi::Value number(size_t value) const { return Napi::Number::New(env_, static_cast<double>(value)); }

  static Napi::PropertyDescriptor field(const char* name, Napi::Value value) {
    return Napi::PropertyDescriptor::Value(name, value, napi_default_jsproperty);
  }

  Napi::Object object(std::initializer_list<Napi::PropertyDescriptor> fields) const {
    Napi::Object result = Napi::Object::New(env_);
    result.DefineProperties(fields);
    return result;
  }

  Napi::Env env_;
  Loans& loans_;
  size_t min_external_size_;
};

}  // namespace marquetry
