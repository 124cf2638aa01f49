#include "runtime/pool.h"

#include <algorithm>
#include <cstdint>
#include <exception>

#ifdef __linux__
#include <sys/resource.h>
#endif

namespace marquetry {
namespace {

constexpr size_t kEagerThreadCount = 4;

// With every core decoding, the event loop and its collector would wait behind us for whole time slices.
void give_way_to_event_loop() {
#ifdef __linux__
  // On Linux this is the calling thread's own priority.
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 5);
#endif
}

}  // namespace

Pool::Pool(size_t max_threads, Clock::duration idle_delay, Task idle_task)
    : max_threads_(max_threads), idle_delay_(idle_delay), idle_task_(std::move(idle_task)) {
  // Mapping a stack waits for every huge page that is being filled, so the first threads start ahead of any work.
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < std::min(max_threads, kEagerThreadCount); ++i) start_thread();
}

Pool::~Pool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  threads_.clear();
}

bool Pool::submit(size_t cost, Task task) {
  {
    const std::lock_guard lock(mutex_);
    if (running_count_ + queue_.size() >= threads_.size() && threads_.size() < max_threads_) start_thread();
    if (threads_.empty()) return false;
    if (queue_.empty()) submitted_count_ = 0;
    queue_.emplace(Rank{submitted_count_++ / kTasksPerRound, SIZE_MAX - cost}, std::move(task));
  }
  wake_.notify_one();
  return true;
}

void Pool::schedule_idle_task() {
  const std::lock_guard lock(mutex_);
  if (threads_.empty()) start_thread();
  if (!idle_deadline_) wake_.notify_one();
  idle_deadline_ = Clock::now() + idle_delay_;
}

void Pool::start_thread() {
  try {
    threads_.emplace_back([this] { work(); });
  } catch (const std::exception&) {
    // The threads that exist do the work; `submit` reports when there are none.
  }
}

void Pool::work() {
  give_way_to_event_loop();
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (!queue_.empty()) {
      Task task = std::move(queue_.extract(queue_.begin()).mapped());
      ++running_count_;
      lock.unlock();
      task();
      task = nullptr;
      lock.lock();
      --running_count_;
      idle_deadline_ = Clock::now() + idle_delay_;
    } else if (!idle_deadline_) {
      wake_.wait(lock);
    } else if (const Clock::time_point deadline = *idle_deadline_; Clock::now() < deadline) {
      wake_.wait_until(lock, deadline);
    } else {
      idle_deadline_.reset();
      lock.unlock();
      idle_task_();
      lock.lock();
    }
  }
}

}  // namespace marquetry
