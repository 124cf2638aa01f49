#include "runtime/memory.h"

#include <algorithm>
#include <cstdlib>
#include <list>
#include <map>
#include <mutex>
#include <new>
#include <vector>

#include "runtime/virtual_memory.h"

namespace marquetry::memory {
namespace {

using virtual_memory::kHugePageSize;
using Clock = std::chrono::steady_clock;

// MARQUETRY_SYSTEM_MALLOC lets sanitizers see the bounds of every block.
#ifdef MARQUETRY_SYSTEM_MALLOC
constexpr size_t kMinRunSize = SIZE_MAX;
#else
constexpr size_t kMinRunSize = size_t{64} << 10;
#endif
constexpr size_t kSegmentSize = size_t{64} << 20;

size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

// One mapping, handed out in runs of pages.
class Segment {
 public:
  explicit Segment(size_t size)
      : size_(size), free_runs_{{0, size}}, huge_pages_(size / kHugePageSize), start_(virtual_memory::map(size)) {}
  Segment(const Segment&) = delete;
  ~Segment() { virtual_memory::unmap(start_, size_); }

  bool holds(const uint8_t* address) const { return address >= start_ && address < start_ + size_; }
  bool is_unused() const { return used_bytes_ == 0; }
  size_t cached_bytes() const { return cached_bytes_; }

  // The lowest run that fits, which is the likeliest to be resident; or null.
  uint8_t* take(size_t size) {
    if (size > size_ - used_bytes_) return nullptr;
    const auto run = std::find_if(free_runs_.begin(), free_runs_.end(), [&](auto free) { return free.second >= size; });
    if (run == free_runs_.end()) return nullptr;
    const size_t offset = run->first;
    auto rest = free_runs_.extract(run);
    rest.key() += size;
    rest.mapped() -= size;
    if (rest.mapped() > 0) free_runs_.insert(std::move(rest));
    used_bytes_ += size;
    for_each_huge_page(offset, size, [&](HugePage& page, size_t overlap) {
      if (page.is_cached()) cached_bytes_ -= kHugePageSize;
      page.used_bytes += overlap;
      page.resident = true;
    });
    return start_ + offset;
  }

  void give_back(std::span<uint8_t> block, Clock::time_point now) {
    const auto offset = static_cast<size_t>(block.data() - start_);
    const auto run = free_runs_.emplace(offset, block.size()).first;
    join_with_next(run);
    if (run != free_runs_.begin()) join_with_next(std::prev(run));
    used_bytes_ -= block.size();
    for_each_huge_page(offset, block.size(), [&](HugePage& page, size_t overlap) {
      page.used_bytes -= overlap;
      page.last_used = now;
      if (page.is_cached()) cached_bytes_ += kHugePageSize;
    });
  }

  // Discards cached huge pages from the top, keeping at most `limit` bytes and none last used before `oldest`.
  void limit_cache(size_t limit, Clock::time_point oldest) {
    for (size_t i = huge_pages_.size(); i-- > 0 && cached_bytes_ > 0;) {
      if (!huge_pages_[i].is_cached() || (cached_bytes_ <= limit && huge_pages_[i].last_used >= oldest)) continue;
      virtual_memory::discard(start_ + i * kHugePageSize, kHugePageSize);
      huge_pages_[i].resident = false;
      cached_bytes_ -= kHugePageSize;
    }
  }

  // This splits the huge pages that are partly in use, so that a small survivor does not pin its neighbours.
  void discard_free_runs() {
    limit_cache(0, {});
    for (const auto& [offset, size] : free_runs_) virtual_memory::discard(start_ + offset, size);
  }

 private:
  struct HugePage {
    size_t used_bytes = 0;
    bool resident = false;
    Clock::time_point last_used;
    bool is_cached() const { return resident && used_bytes == 0; }
  };
  using Runs = std::map<size_t, size_t>;

  void join_with_next(Runs::iterator run) {
    const auto next = std::next(run);
    if (next == free_runs_.end() || run->first + run->second != next->first) return;
    run->second += next->second;
    free_runs_.erase(next);
  }

  template <class Visit>
  void for_each_huge_page(size_t offset, size_t size, Visit visit) {
    for (const size_t end = offset + size; offset < end;) {
      const size_t overlap = std::min(end - offset, kHugePageSize - offset % kHugePageSize);
      visit(huge_pages_[offset / kHugePageSize], overlap);
      offset += overlap;
    }
  }

  size_t size_;
  size_t used_bytes_ = 0;
  size_t cached_bytes_ = 0;
  Runs free_runs_;
  std::vector<HugePage> huge_pages_;
  uint8_t* start_;
};

class Heap {
 public:
  size_t run_size(size_t size) const { return round_up(std::max(size, kMinRunSize), page_size_); }

  uint8_t* take(size_t size) {
    const std::lock_guard lock(mutex_);
    for (Segment& segment : segments_) {
      if (uint8_t* start = segment.take(size)) return start;
    }
    const size_t least = round_up(size, kHugePageSize);
    try {
      return segments_.emplace_back(std::max(kSegmentSize, least)).take(size);
    } catch (const std::bad_alloc&) {
      // Under a cap on memory, what is kept for reuse may be all that is in the way.
      unmap_unused();
      return segments_.emplace_back(least).take(size);
    }
  }

  void give_back(std::span<uint8_t> block) {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    size_t allowance = kMaxCachedBytes;
    for (Segment& segment : segments_) {
      if (segment.holds(block.data())) segment.give_back(block, now);
      segment.limit_cache(allowance, now - kMaxCachedAge);
      allowance -= segment.cached_bytes();
    }
  }

  void trim() {
    const std::lock_guard lock(mutex_);
    unmap_unused();
    for (Segment& segment : segments_) segment.discard_free_runs();
  }

  size_t cached_bytes() {
    const std::lock_guard lock(mutex_);
    size_t total = 0;
    for (const Segment& segment : segments_) total += segment.cached_bytes();
    return total;
  }

 private:
  void unmap_unused() {
    segments_.remove_if([](const Segment& segment) { return segment.is_unused(); });
  }

  const size_t page_size_ = virtual_memory::page_size();
  std::mutex mutex_;
  std::list<Segment> segments_;
};

// Never destroyed: threads may still free blocks while the process exits.
Heap& heap() {
  static Heap* const instance = new Heap;
  return *instance;
}

}  // namespace

std::span<uint8_t> allocate(size_t size) {
  if (size >= kMinRunSize) {
    size = heap().run_size(size);
    return {heap().take(size), size};
  }
  void* start = std::malloc(size);
  if (start == nullptr) throw std::bad_alloc();
  return {static_cast<uint8_t*>(start), size};
}

size_t shrink(std::span<uint8_t> block, size_t size) {
  if (block.size() < kMinRunSize) return block.size();
  size = heap().run_size(size);
  if (size < block.size()) heap().give_back(block.subspan(size));
  return size;
}

void release(std::span<uint8_t> block) noexcept {
  if (block.size() < kMinRunSize) return std::free(block.data());
  try {
    heap().give_back(block);
  } catch (const std::bad_alloc&) {
    // With no memory left to record the free run, losing it is better than ending the process.
  }
}

void trim() { heap().trim(); }

size_t cached_bytes() { return heap().cached_bytes(); }

}  // namespace marquetry::memory
