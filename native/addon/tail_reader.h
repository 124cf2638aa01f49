#pragma once

#include "addon/result_writer.h"
#include "runtime/file_tails.h"

namespace marquetry {

// Runs `read_tails` on one of libuv's threads, where Node's own file calls wait too. A slow disk would keep a thread of
// the addon's pool from decoding.
class TailReader : public Napi::AsyncWorker {
 public:
  // Takes `{ path, followsLinks }[]` and the size of a tail. Resolves to the buffers of `FileTails`, or to undefined if
  // there is no memory for them.
  static Napi::Promise start(const Napi::CallbackInfo& info, std::shared_ptr<Loans> loans) {
    // It deletes itself once it has finished.
    auto* reader = new TailReader(info, std::move(loans));
    reader->Queue();
    return reader->deferred_.Promise();
  }

 private:
  TailReader(const Napi::CallbackInfo& info, std::shared_ptr<Loans> loans)
      : AsyncWorker(info.Env(), "marquetry"),
        loans_(std::move(loans)),
        tail_size_(info[1].As<Napi::Number>().Uint32Value()),
        deferred_(info.Env()) {
    const auto requests = info[0].As<Napi::Array>();
    for (uint32_t i = 0, count = requests.Length(); i < count; ++i) {
      const auto request = requests.Get(i).As<Napi::Object>();
      requests_.push_back({request.Get("path").As<Napi::String>(), request.Get("followsLinks").ToBoolean()});
    }
  }

  void Execute() override { tails_ = read_tails(requests_, tail_size_); }

  void OnOK() override { deferred_.Resolve(result()); }

  void OnError(const Napi::Error&) override { deferred_.Resolve(Env().Undefined()); }

  Napi::Value result() {
    try {
      const ResultWriter writer(Env(), *loans_);
      Napi::Array pair = Napi::Array::New(Env(), 2);
      pair.Set(0u, writer.array_buffer(std::move(tails_.bytes)));
      pair.Set(1u, writer.array_buffer(std::move(tails_.versions)));
      return pair;
    } catch (const std::exception&) {
      return Env().Undefined();
    }
  }

  std::shared_ptr<Loans> loans_;
  size_t tail_size_;
  Napi::Promise::Deferred deferred_;
  std::vector<TailRequest> requests_;
  FileTails tails_;
};

}  // namespace marquetry
