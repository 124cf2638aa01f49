#pragma once

#include <functional>
#include <utility>

#ifdef _WIN32
#include <thread>
#else
#include <pthread.h>

#include <algorithm>
#include <system_error>
#endif

namespace marquetry {

// A thread with enough stack for the deepest nesting that the kernels accept. std::thread takes the system's default,
// which is 128 KiB on musl and 512 KiB on macOS. The destructor waits for the thread.
class Thread {
 public:
  Thread(const Thread&) = delete;

#ifdef _WIN32
  // Here the default is that of the program, and at least 1 MiB.
  explicit Thread(std::function<void()> work) : thread_(std::move(work)) {}
  ~Thread() { thread_.join(); }

 private:
  std::thread thread_;
#else
  explicit Thread(std::function<void()> work) : work_(std::move(work)) {
    constexpr size_t kMinStackSize = size_t{2} << 20;
    pthread_attr_t attributes;
    size_t stack_size = 0;
    pthread_attr_init(&attributes);
    pthread_attr_getstacksize(&attributes, &stack_size);
    pthread_attr_setstacksize(&attributes, std::max(stack_size, kMinStackSize));
    const int error = pthread_create(&thread_, &attributes, run, this);
    pthread_attr_destroy(&attributes);
    if (error != 0) throw std::system_error(error, std::generic_category());
  }
  ~Thread() { pthread_join(thread_, nullptr); }

 private:
  static void* run(void* self) noexcept {
    static_cast<Thread*>(self)->work_();
    return nullptr;
  }

  const std::function<void()> work_;
  pthread_t thread_;
#endif
};

}  // namespace marquetry
