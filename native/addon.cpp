// The Node-API face of the kernels; ts/backend/native.ts is its only caller.
#include <napi.h>

#include <list>
#include <variant>

#include "addon/job_reader.h"
#include "addon/result_writer.h"
#include "addon/tail_reader.h"
#include "kernels/chunk.h"
#include "kernels/codec.h"
#include "kernels/encode/chunk.h"
#include "kernels/encode/codec.h"
#include "kernels/query/message.h"
#include "runtime/cached_read.h"
#include "runtime/memory.h"
#include "runtime/pool.h"
#include "simd/simd.h"
#include "text/jobs.h"
#include "text/utf16.h"

namespace marquetry {
namespace {

// Below this, a job is cheaper than a round trip to another thread. The same number is in ts/backend/chunk-contract.ts.
constexpr size_t kMinPooledCost = size_t{64} << 10;

// Bounds the memory that is kept for making strings.
constexpr size_t kMaxStringBytes = size_t{1} << 20;

// A job with all the memory that it reads, so that nothing JavaScript does can pull that from under a thread.
struct Task {
  template <class Job>
  void read(const Loans& loans, Napi::Value from) {
    try {
      JobReader(loans, memory).read(from.As<Napi::Object>(), job.emplace<Job>());
    } catch (const KernelFault& fault) {
      outcome = fault;
    } catch (const std::bad_alloc&) {
      outcome = KernelFault{Fault::kOutOfMemory};
    }
  }

  bool has_failed() const { return std::holds_alternative<KernelFault>(outcome); }

  void run(bool is_on_pool = false) {
    try {
      if (const auto* decoding = std::get_if<DecodeJob>(&job)) {
        outcome = decode_run(*decoding);
      } else if (const auto* chunks = std::get_if<ChunkJobs>(&job)) {
        outcome = decode_chunks(*chunks, is_on_pool);
      } else if (const auto* query = std::get_if<QueryJob>(&job)) {
        outcome = run_query(*query);
      } else if (const auto* text = std::get_if<TextJob>(&job)) {
        outcome = run_text(*text);
      } else {
        outcome = encode_chunk(std::get<EncodeJob>(job));
      }
    } catch (const KernelFault& fault) {
      outcome = fault;
    } catch (const std::exception&) {
      // A container that cannot grow. Past this point it would end the process.
      outcome = KernelFault{Fault::kOutOfMemory};
    }
    memory.clear();
  }

  std::variant<DecodeJob, ChunkJobs, EncodeJob, QueryJob, TextJob> job;
  std::vector<SharedBuffer> memory;
  std::variant<DecodedRun, DecodedChunks, EncodedChunk, MessageReply, KernelFault> outcome;
  std::optional<Napi::Promise::Deferred> deferred;
};

// One for each JavaScript environment: the main thread, and each worker.
class Addon : public Napi::Addon<Addon> {
 public:
  Addon(Napi::Env env, Napi::Object exports) {
    DefineAddon(
        exports,
        {InstanceMethod<&Addon::start>("start"), InstanceMethod<&Addon::run<DecodeJob>>("decode"),
         InstanceMethod<&Addon::run<EncodeJob>>("encode"), InstanceMethod<&Addon::run<ChunkJobs>>("decodeChunks"),
         InstanceMethod<&Addon::run<QueryJob>>("query"), InstanceMethod<&Addon::run<TextJob>>("text"),
         InstanceMethod<&Addon::allocate>("allocate"), InstanceMethod<&Addon::release>("release"),
         InstanceMethod<&Addon::read>("readCached"), InstanceMethod<&Addon::has_path>("hasCachedPath"),
         InstanceMethod<&Addon::read_tails>("readTails"), InstanceMethod<&Addon::make_string>("makeString"),
         InstanceValue("codecs", list(env, kCodecs)), InstanceValue("encoderCodecs", list(env, encode::kCodecs)),
         InstanceValue("simd", Napi::String::New(env, simd::active().name))});
  }

 private:
  static Napi::Array list(Napi::Env env, std::span<const Codec> codecs) {
    Napi::Array numbers = Napi::Array::New(env);
    for (const Codec codec : codecs) numbers.Set(numbers.Length(), static_cast<uint32_t>(codec));
    return numbers;
  }

  static void on_finished(Napi::Env env, Napi::Function, Addon* addon, void*) {
    if (env != nullptr && addon->pool_) addon->settle_finished(env);
  }
  using Signal = Napi::TypedThreadSafeFunction<Addon, void, on_finished>;

  void start(const Napi::CallbackInfo& info) {
    if (pool_) return;
    const size_t thread_count = info[0].As<Napi::Number>().Uint32Value();
    signal_ = Signal::New(info.Env(), "marquetry", 0, 1, this);
    signal_.Unref(info.Env());
    pool_.emplace(thread_count, memory::kMaxCachedAge, memory::trim);
    loans_->on_free = [this] { pool_->schedule_idle_task(); };
    // Hooks run last to first, so the threads are gone before Node closes the signal.
    info.Env().AddCleanupHook([this] {
      loans_->on_free = memory::trim;
      pool_.reset();
      finished_.clear();
      memory::trim();
    });
  }

  // Resolves to the job's result or to `{ fault, page }`. This is the one place that chooses between the calling thread
  // and the pool.
  template <class Job>
  Napi::Value run(const Napi::CallbackInfo& info) {
    const Napi::Env env = info.Env();
    const auto task = std::make_shared<Task>();
    task->read<Job>(*loans_, info[0]);
    const Napi::Promise promise = task->deferred.emplace(env).Promise();
    if (!task->has_failed()) {
      const size_t cost = estimate_cost(std::get<Job>(task->job));
      if (cost >= kMinPooledCost && submit(env, task, cost)) return promise;
      task->run();
    }
    settle(env, *task);
    return promise;
  }

  bool submit(Napi::Env env, const std::shared_ptr<Task>& task, size_t cost) {
    if (!pool_) return false;
    try {
      // The list node is made here, where a failure is harmless: the caller runs the task itself.
      const bool accepted = pool_->submit(cost, [this, node = Tasks{task}]() mutable {
        node.front()->run(true);
        const std::lock_guard lock(finished_mutex_);
        if (finished_.empty()) signal_.NonBlockingCall();
        finished_.splice(finished_.end(), node);
      });
      if (accepted && pending_count_++ == 0) signal_.Ref(env);
      return accepted;
    } catch (const std::bad_alloc&) {
      return false;
    }
  }

  void settle_finished(Napi::Env env) {
    Tasks tasks;
    {
      const std::lock_guard lock(finished_mutex_);
      tasks.swap(finished_);
    }
    pending_count_ -= tasks.size();
    try {
      if (pending_count_ == 0) signal_.Unref(env);
      for (const auto& task : tasks) settle(env, *task);
    } catch (const Napi::Error&) {
      // Only a worker that is being terminated cannot settle a promise, and nothing waits there any more.
    }
  }

  // Node frees a deferred even when settling it fails, so there is one attempt.
  void settle(Napi::Env env, Task& task) { task.deferred->Resolve(result_of(env, task)); }

  Napi::Value result_of(Napi::Env env, Task& task) {
    const ResultWriter writer(env, *loans_);
    try {
      if (!task.has_failed()) return std::visit([&](auto& outcome) { return writer.write(outcome); }, task.outcome);
    } catch (const KernelFault& fault) {
      task.outcome = fault;
    } catch (const std::exception&) {
      // Making plain data fails for want of memory, or else in a worker that is being terminated.
      task.outcome = KernelFault{Fault::kOutOfMemory};
    }
    return writer.write(std::get<KernelFault>(task.outcome));
  }

  // Returns null if there is no memory for it.
  Napi::Value allocate(const Napi::CallbackInfo& info) {
    const int64_t size = info[0].As<Napi::Number>().Int64Value();
    if (size < 0 || size > UINT32_MAX) return info.Env().Null();
    try {
      Buffer buffer;
      buffer.extend(static_cast<size_t>(size));
      return ResultWriter(info.Env(), *loans_).array_buffer(std::move(buffer));
    } catch (const std::bad_alloc&) {
      return info.Env().Null();
    }
  }

  void release(const Napi::CallbackInfo& info) {
    if (info[0].IsArrayBuffer()) loans_->recall(info[0].As<Napi::ArrayBuffer>());
  }

  // Of a Uint8Array from a start to an end. Gives undefined for text that is long or not UTF-8.
  Napi::Value make_string(const Napi::CallbackInfo& info) {
    const Napi::Env env = info.Env();
    void* data = nullptr;
    size_t size = 0;
    const napi_status status = napi_get_typedarray_info(env, info[0], nullptr, &size, &data, nullptr, nullptr);
    const size_t start = info[1].As<Napi::Number>().Uint32Value(), end = info[2].As<Napi::Number>().Uint32Value();
    if (status != napi_ok || start >= end || end > size || end - start > kMaxStringBytes) return env.Undefined();
    const Bytes text(static_cast<const uint8_t*>(data) + start, end - start);
    try {
      if (units_.size() < text.size()) units_.resize(text.size());
    } catch (const std::bad_alloc&) {
      return env.Undefined();
    }
    const auto length = to_utf16(text, units_.data());
    if (!length) return env.Undefined();
    if (*length < text.size()) return Napi::String::New(env, units_.data(), *length);
    napi_value ascii;
    if (napi_create_string_latin1(env, reinterpret_cast<const char*>(text.data()), text.size(), &ascii) != napi_ok)
      return env.Undefined();
    return {env, ascii};
  }

  Napi::Value has_path(const Napi::CallbackInfo& info) {
    return Napi::Boolean::New(info.Env(), has_cached_path(info[0].As<Napi::String>().Utf8Value().c_str()));
  }

  Napi::Value read(const Napi::CallbackInfo& info) {
    auto target = info[1].As<Napi::Uint8Array>();
    const size_t size = read_cached(JobReader::descriptor(info[0].As<Napi::Object>()),
                                    {target.Data(), target.ByteLength()}, info[2].As<Napi::Number>());
    return Napi::Number::New(info.Env(), static_cast<double>(size));
  }

  Napi::Value read_tails(const Napi::CallbackInfo& info) { return TailReader::start(info, loans_); }

  using Tasks = std::list<std::shared_ptr<Task>>;

  std::shared_ptr<Loans> loans_ = std::make_shared<Loans>();
  // Wakes the event loop once for all the tasks that have finished, and keeps it alive only while some are pending.
  Signal signal_;
  size_t pending_count_ = 0;
  std::mutex finished_mutex_;
  Tasks finished_;
  std::vector<char16_t> units_;
  std::optional<Pool> pool_;
};

}  // namespace
}  // namespace marquetry

using marquetry::Addon;
NODE_API_ADDON(Addon)
