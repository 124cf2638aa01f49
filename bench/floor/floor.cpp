// Times what no reader can avoid: fetching the pages of a job, decompressing them, and writing each byte of the result
// once. It decodes nothing, and its buffers are reused. work.ts describes the job on standard input.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstring>
#include <iomanip>
#include <iostream>
#include <string>
#include <thread>
#include <vector>

#include "kernels/codec.h"

namespace marquetry {
namespace {

constexpr size_t kOutputStep = 1 << 18;
constexpr size_t kMinSamples = 7;

struct CompressedPage {
  size_t position, stored_size, size;
};

// Bytes of a file that are fetched by one call.
struct Range {
  size_t byte_offset, byte_length;
  Codec codec;
  std::vector<CompressedPage> pages;
};

// Ranges that one thread reads through one descriptor.
struct Task {
  std::string path;
  std::vector<Range> ranges;
};

template <class T>
T next() {
  T value;
  std::cin >> value;
  return value;
}

std::vector<Task> read_tasks() {
  std::vector<Task> tasks(next<size_t>());
  for (Task& task : tasks) {
    std::cin >> std::quoted(task.path);
    task.ranges.resize(next<size_t>());
    for (Range& range : task.ranges) {
      range = {next<size_t>(), next<size_t>(), static_cast<Codec>(next<uint32_t>()), {}};
      range.pages.resize(next<size_t>());
      for (CompressedPage& page : range.pages) page = {next<size_t>(), next<size_t>(), next<size_t>()};
    }
  }
  return tasks;
}

uint8_t* with_room(std::vector<uint8_t>& bytes, size_t size) {
  bytes.resize(std::max(bytes.size(), size + Buffer::kPadding));
  return bytes.data();
}

struct Scratch {
  std::vector<uint8_t> stored, content;
};

void run(const Task& task, Scratch& scratch) {
  const int file = open(task.path.c_str(), O_RDONLY);
  for (const Range& range : task.ranges) {
    uint8_t* stored = with_room(scratch.stored, range.byte_length);
    if (pread(file, stored, range.byte_length, range.byte_offset) != static_cast<ssize_t>(range.byte_length)) {
      throw std::runtime_error("Could not read " + task.path);
    }
    for (const CompressedPage& page : range.pages) {
      const Compressed compressed(range.codec, {stored + page.position, page.stored_size}, page.size);
      if (!compressed.in_place()) compressed.decompress_to(with_room(scratch.content, page.size));
    }
  }
  close(file);
}

double time_once(const std::vector<Task>& tasks, std::vector<uint8_t>& output, std::vector<Scratch>& scratches) {
  std::atomic<size_t> next_task = 0, next_byte = 0;
  const auto work = [&](Scratch& scratch) {
    for (size_t task; (task = next_task++) < tasks.size();) run(tasks[task], scratch);
    for (size_t start; (start = next_byte.fetch_add(kOutputStep)) < output.size();) {
      std::memset(output.data() + start, 1, std::min(kOutputStep, output.size() - start));
    }
  };
  const auto start = std::chrono::steady_clock::now();
  std::vector<std::thread> others;
  for (size_t i = 1; i < scratches.size(); ++i) others.emplace_back(work, std::ref(scratches[i]));
  work(scratches[0]);
  for (std::thread& thread : others) thread.join();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

double median_milliseconds() {
  const auto seconds = next<double>();
  std::vector<Scratch> scratches(next<size_t>());
  std::vector<uint8_t> output(next<size_t>());
  const std::vector<Task> tasks = read_tasks();
  std::vector<double> times;
  for (double total = 0; times.size() < kMinSamples || total < 1000 * seconds; total += times.back()) {
    times.push_back(time_once(tasks, output, scratches));
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace
}  // namespace marquetry

int main() { std::cout << marquetry::median_milliseconds() << '\n'; }
