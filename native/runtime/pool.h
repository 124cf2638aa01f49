#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>

#include "runtime/thread.h"

namespace marquetry {

// Threads that start when there is work for them, and take the costliest task first.
class Pool {
 public:
  using Task = std::function<void()>;
  using Clock = std::chrono::steady_clock;

  // `idle_task` runs once `idle_delay` has passed since the last task or call of `schedule_idle_task`.
  Pool(size_t max_threads, Clock::duration idle_delay, Task idle_task);
  // Waits for the running tasks and drops the others.
  ~Pool();

  // Tasks do not throw. Returns false, without taking the task, if the system refuses even one thread.
  bool submit(size_t cost, Task task);
  void schedule_idle_task();

 private:
  // Cost orders the tasks within a round only, so that a stream of large ones cannot starve a small one.
  static constexpr size_t kTasksPerRound = 64;
  using Rank = std::pair<size_t, size_t>;

  void start_thread();
  void work();

  const size_t max_threads_;
  const Clock::duration idle_delay_;
  const Task idle_task_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::multimap<Rank, Task> queue_;
  std::list<Thread> threads_;
  std::optional<Clock::time_point> idle_deadline_;
  size_t submitted_count_ = 0;
  size_t running_count_ = 0;
  bool stopping_ = false;
};

}  // namespace marquetry
