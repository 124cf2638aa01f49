// The Node-API face of the kernels; ts/backend/native.ts is its only caller.
#include <napi.h>

#include <cstring>
#include <list>
#include <unordered_map>
#include <variant>

#include "kernels/chunk.h"
#include "kernels/codec.h"
#include "runtime/cached_read.h"
#include "runtime/memory.h"
#include "runtime/pool.h"

namespace marquetry {
namespace {

// Below this, a copy is cheaper than an external ArrayBuffer and its finalizer.
constexpr size_t kMinExternalSize = size_t{16} << 10;
// Below this, decoding is cheaper than a round trip to another thread.
constexpr size_t kMinPooledCost = size_t{64} << 10;

using SharedBuffer = std::shared_ptr<const Buffer>;

// The Buffers that JavaScript sees as external ArrayBuffers. V8 counts their size toward its next collection by
// itself. Finalizers can outlive the addon's state, so they share this. Used on the JavaScript thread only.
class Loans : public std::enable_shared_from_this<Loans> {
 public:
  std::function<void()> on_free;

  // Returns an empty value, with `buffer` intact, where the runtime refuses external memory, as Electron does.
  Napi::ArrayBuffer lend(Napi::Env env, const SharedBuffer& buffer) {
    auto loan = std::make_unique<Loan>(Loan{shared_from_this(), buffer});
    const auto finalize = [](auto, void*, void* hint) {
      const std::unique_ptr<Loan> ended(static_cast<Loan*>(hint));
      if (ended->buffer) ended->lender->end(*ended);
    };
    napi_value result;
    const napi_status status =
        napi_create_external_arraybuffer(env, buffer->data(), buffer->size(), finalize, loan.get(), &result);
    if (status == napi_no_external_buffers_allowed) return {};
    // On other failures Node may have called the finalizer, or may yet: the loan is no longer ours to free.
    Loan* const lent = loan.release();
    if (status != napi_ok) throw Napi::Error::New(env);
    by_address_[buffer->data()] = lent;
    return {env, result};
  }

  SharedBuffer find(Napi::ArrayBuffer array) const {
    const auto found = by_address_.find(array.Data());
    return found == by_address_.end() ? nullptr : found->second->buffer;
  }

  void recall(Napi::ArrayBuffer array) {
    const auto found = by_address_.find(array.Data());
    if (found == by_address_.end()) return;
    // Detaching may run the finalizer at once, so the loan ends first, and the memory goes last.
    const SharedBuffer buffer = found->second->buffer;
    end(*found->second);
    array.Detach();
  }

 private:
  struct Loan {
    std::shared_ptr<Loans> lender;
    SharedBuffer buffer;
  };

  void end(Loan& loan) {
    by_address_.erase(loan.buffer->data());
    loan.buffer.reset();
    if (on_free) on_free();
  }

  std::unordered_map<const void*, Loan*> by_address_;
};

// A job with all the memory that it reads, so that nothing JavaScript does can pull that from under a thread.
struct Task {
  explicit Task(Napi::Env env) : deferred(env) {}

  void run() {
    try {
      outcome = decode_run(job);
    } catch (const KernelFault& fault) {
      outcome = fault;
    }
    memory.clear();
  }

  DecodeJob job;
  std::vector<SharedBuffer> memory;
  std::variant<DecodedRun, KernelFault> outcome;
  Napi::Promise::Deferred deferred;
};

class JobReader {
 public:
  JobReader(const Loans& loans, Task& task) : loans_(loans), task_(task) {}

  void read(Napi::Object from) {
    DecodeJob& job = task_.job;
    const auto inputs = from.Get("inputs").As<Napi::Array>();
    for (uint32_t i = 0, count = inputs.Length(); i < count; ++i) job.inputs.push_back(hold<uint8_t>(inputs.Get(i)));
    job.pages = hold<Page>(from.Get("pages"));
    job.codec = static_cast<Codec>(integer(from.Get("codec"), UINT32_MAX));
    job.physical_type = static_cast<PhysicalType>(integer(from.Get("physicalType"), UINT32_MAX));
    if (job.physical_type == PhysicalType::kFixedLenByteArray) job.type_length = integer(from.Get("typeLength"));
    job.nesting = hold<Repetition>(from.Get("nesting"));
    job.utf8 = from.Get("utf8").ToBoolean();
    job.skip_rows = integer(from.Get("skipRows"));
    job.row_count = integer(from.Get("rowCount"));
    job.byte_limit = integer(from.Get("byteLimit"));
    if (const Napi::Value selection = from.Get("selection"); !selection.IsNull()) {
      job.selection = hold<uint8_t>(selection);
    }
    if (const Napi::Value dictionary = from.Get("dictionary"); !dictionary.IsNull()) {
      job.dictionary = values(dictionary.As<Napi::Object>());
    }
    if (const Napi::Value set = from.Get("predicate"); !set.IsNull()) job.predicate = predicate(set.As<Napi::Object>());
  }

 private:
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

  Predicate predicate(Napi::Object from) {
    return {static_cast<Order>(integer(from.Get("order"), UINT32_MAX)), integer(from.Get("bitWidth")),
            values(from.Get("cuts").As<Napi::Object>()), from.Get("startsInside").ToBoolean(),
            from.Get("matchesNaN").ToBoolean()};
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
    task_.memory.push_back(std::move(buffer));
    return {static_cast<const T*>(data), size / sizeof(T)};
  }

  const Loans& loans_;
  Task& task_;
};

class ResultWriter {
 public:
  ResultWriter(Napi::Env env, Loans& loans) : env_(env), loans_(loans) {}

  Napi::Value write(const KernelFault& fault) const {
    return object(
        {field("fault", number(static_cast<size_t>(fault.fault))), field("page", Napi::Number::New(env_, fault.page))});
  }

  Napi::Value write(DecodedRun& run) const {
    Napi::Array levels = Napi::Array::New(env_, run.levels.size());
    for (uint32_t i = 0; i < run.levels.size(); ++i) levels.Set(i, write(run.levels[i]));
    const Napi::Value indices = run.index_width == 1   ? array<uint8_t>(run.indices)
                                : run.index_width == 2 ? array<uint16_t>(run.indices)
                                                       : array<uint32_t>(run.indices);
    return object({field("startedRows", number(run.started_rows)), field("levels", levels),
                   field("values", run.values ? write(*run.values) : env_.Null()), field("indices", indices)});
  }

  Napi::ArrayBuffer array_buffer(Buffer&& contents) const {
    const size_t size = contents.size();
    // Node 20 has no longer buffer.
    require(size <= UINT32_MAX, Fault::kTooLarge);
    const SharedBuffer buffer = std::make_shared<Buffer>(std::move(contents));
    Napi::ArrayBuffer store = size >= kMinExternalSize ? loans_.lend(env_, buffer) : Napi::ArrayBuffer();
    if (store.IsEmpty()) {
      store = Napi::ArrayBuffer::New(env_, size);
      if (size > 0) std::memcpy(store.Data(), buffer->data(), size);
    }
    return store;
  }

 private:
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
};

// One for each JavaScript environment: the main thread, and each worker.
class Addon : public Napi::Addon<Addon> {
 public:
  Addon(Napi::Env env, Napi::Object exports) {
    Napi::Array codecs = Napi::Array::New(env);
    for (const Codec codec : kCodecs) codecs.Set(codecs.Length(), static_cast<uint32_t>(codec));
    DefineAddon(exports, {InstanceMethod<&Addon::start>("start"), InstanceMethod<&Addon::decode>("decode"),
                          InstanceMethod<&Addon::allocate>("allocate"), InstanceMethod<&Addon::release>("release"),
                          InstanceMethod<&Addon::read>("readCached"), InstanceValue("codecs", codecs)});
  }

 private:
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

  // Resolves to a DecodedRun or to `{ fault, page }`.
  Napi::Value decode(const Napi::CallbackInfo& info) {
    const Napi::Env env = info.Env();
    const auto task = std::make_shared<Task>(env);
    try {
      JobReader(*loans_, *task).read(info[0].As<Napi::Object>());
      if (submit(env, task)) return task->deferred.Promise();
      task->run();
    } catch (const KernelFault& fault) {
      task->outcome = fault;
    } catch (const std::bad_alloc&) {
      task->outcome = KernelFault{Fault::kOutOfMemory};
    }
    settle(env, *task);
    return task->deferred.Promise();
  }

  bool submit(Napi::Env env, const std::shared_ptr<Task>& task) {
    const size_t cost = estimate_cost(task->job);
    if (cost < kMinPooledCost || !pool_) return false;
    // The list node is made here, where a failure can still be reported.
    const bool accepted = pool_->submit(cost, [this, node = Tasks{task}]() mutable {
      node.front()->run();
      const std::lock_guard lock(finished_mutex_);
      if (finished_.empty()) signal_.NonBlockingCall();
      finished_.splice(finished_.end(), node);
    });
    if (accepted && pending_count_++ == 0) signal_.Ref(env);
    return accepted;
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

  void settle(Napi::Env env, Task& task) {
    const ResultWriter writer(env, *loans_);
    try {
      task.deferred.Resolve(std::visit([&](auto& outcome) { return writer.write(outcome); }, task.outcome));
    } catch (const KernelFault& fault) {
      task.deferred.Resolve(writer.write(fault));
    } catch (const std::bad_alloc&) {
      task.deferred.Resolve(writer.write(KernelFault{Fault::kOutOfMemory}));
    } catch (const Napi::Error& error) {
      task.deferred.Reject(error.Value());
    }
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

  Napi::Value read(const Napi::CallbackInfo& info) {
    auto target = info[1].As<Napi::Uint8Array>();
    const size_t size =
        read_cached(info[0].As<Napi::Number>(), {target.Data(), target.ByteLength()}, info[2].As<Napi::Number>());
    return Napi::Number::New(info.Env(), static_cast<double>(size));
  }

  using Tasks = std::list<std::shared_ptr<Task>>;

  std::shared_ptr<Loans> loans_ = std::make_shared<Loans>();
  // Wakes the event loop once for all the tasks that have finished, and keeps it alive only while some are pending.
  Signal signal_;
  size_t pending_count_ = 0;
  std::mutex finished_mutex_;
  Tasks finished_;
  std::optional<Pool> pool_;
};

}  // namespace
}  // namespace marquetry

using marquetry::Addon;
NODE_API_ADDON(Addon)
