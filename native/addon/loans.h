#pragma once

#include <napi.h>

#include <functional>
#include <memory>
#include <unordered_map>

#include "runtime/buffer.h"

namespace marquetry {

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

}  // namespace marquetry
