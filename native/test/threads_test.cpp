// The pool and the allocator under contention. These run under ThreadSanitizer too, which judges what they cannot.
#include <algorithm>
#include <atomic>
#include <cstring>
#include <latch>
#include <memory>
#include <random>
#include <thread>

#include "runtime/memory.h"
#include "runtime/pool.h"
#include "test/harness.h"

namespace marquetry::test {
namespace {

constexpr size_t kThreadCount = 6;

// Calls `body` with each thread's number, on threads that start together.
template <class Body>
void on_threads(Body body) {
  std::latch ready(kThreadCount);
  std::vector<std::jthread> threads;
  for (size_t number = 0; number < kThreadCount; ++number) {
    threads.emplace_back([&, number] {
      ready.arrive_and_wait();
      body(number);
    });
  }
}

// On both sides of the size from which blocks come from the shared heap.
Buffer filled_buffer(uint8_t tag, std::minstd_rand& random) {
  Buffer buffer;
  const size_t size = 1 + random() % (size_t{200} << 10);
  std::memset(buffer.extend(size), tag, size);
  buffer.set_size(1 + random() % size);
  buffer.shrink_to_fit();
  return buffer;
}

bool is_intact(const Buffer& buffer) {
  return buffer.size() == 0 || std::memcmp(buffer.data(), buffer.data() + 1, buffer.size() - 1) == 0;
}

const Test handover("buffers keep their content when threads free each other's, and trim meanwhile", [] {
  struct Shelf {
    std::mutex mutex;
    Buffer buffer;
  } shelves[16];
  std::atomic<size_t> damaged_count = 0;
  on_threads([&](size_t number) {
    std::minstd_rand random(number + 1);
    for (size_t round = 0; round < 200; ++round) {
      Buffer buffer = filled_buffer(static_cast<uint8_t>(1 + random() % 255), random);
      {
        Shelf& shelf = shelves[random() % std::size(shelves)];
        const std::lock_guard lock(shelf.mutex);
        std::swap(buffer, shelf.buffer);
      }
      if (!is_intact(buffer) || (buffer.size() > 0 && buffer.data()[0] == 0)) ++damaged_count;
      if (random() % 50 == 0 && memory::cached_bytes() > 0) memory::trim();
    }
  });
  expect(damaged_count == 0, "content");
});

const Test submitters("every task runs once when many threads submit, and the idle task trims", [] {
  constexpr size_t kTasksEach = 150;
  std::vector<int> run_counts(kThreadCount * kTasksEach);
  std::latch done(std::ssize(run_counts));
  Pool pool(8, {}, memory::trim);
  on_threads([&](size_t number) {
    std::minstd_rand random(number + 1);
    for (size_t task = number * kTasksEach; task < (number + 1) * kTasksEach; ++task) {
      const auto input = std::make_shared<Buffer>(filled_buffer(1, random));
      pool.submit(random() % 100, [&, task, input] {
        run_counts[task] += is_intact(Buffer::copy_of(input->span()));
        done.count_down();
      });
      if (random() % 10 == 0) pool.schedule_idle_task();
    }
  });
  done.wait();
  expect(std::ranges::count(run_counts, 1) == std::ssize(run_counts), "once each");
});

const Test shutdown("a pool that ends under load finishes the running tasks, and frees those that it drops", [] {
  for (size_t round = 0; round < 30; ++round) {
    const auto token = std::make_shared<int>();
    std::atomic<size_t> started_count = 0, finished_count = 0;
    {
      Pool pool(1 + round % 6, {}, memory::trim);
      on_threads([&](size_t number) {
        for (size_t task = 0; task < 20; ++task) {
          pool.submit(task, [&, token, random = std::minstd_rand(number + task + 1)]() mutable {
            ++started_count;
            finished_count += is_intact(filled_buffer(1, random));
          });
        }
      });
    }
    expect(started_count == finished_count, "finished");
    expect(token.use_count() == 1, "freed");
  }
});

}  // namespace
}  // namespace marquetry::test
