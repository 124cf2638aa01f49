#include <algorithm>
#include <future>
#include <latch>

#include "runtime/memory.h"
#include "runtime/pool.h"
#include "test/harness.h"

namespace marquetry::test {
namespace {

const Test buffers("buffers keep their content while others grow, shrink, go and are trimmed", [] {
  std::vector<Buffer> live(20);
  for (int round = 0; round < 1000; ++round) {
    const auto tag = static_cast<uint8_t>(random_below(live.size()));
    Buffer& buffer = live[tag];
    expect(std::ranges::all_of(buffer.span(), [&](uint8_t byte) { return byte == tag; }), "content");
    if (random_below(3) == 0) buffer = Buffer();
    const size_t added = random_below(size_t{1} << random_below(21));
    std::fill_n(buffer.extend(added), added, tag);
    buffer.set_size(buffer.size() - random_below(buffer.size() + 1));
    if (random_below(2) == 0) buffer.shrink_to_fit();
    if (round % 100 == 0) memory::trim();
  }
});

#ifndef MARQUETRY_SYSTEM_MALLOC
const Test cache("free memory is reused, bounded, and gone after a trim", [] {
  constexpr size_t kSize = size_t{8} << 20;
  memory::trim();
  const std::span<uint8_t> first = memory::allocate(kSize);
  memory::release(first);
  expect(memory::cached_bytes() == kSize, "kept");
  std::vector<std::span<uint8_t>> blocks;
  while (blocks.size() * kSize < 2 * memory::kMaxCachedBytes) blocks.push_back(memory::allocate(kSize));
  expect(blocks[0].data() == first.data() && memory::cached_bytes() == 0, "reused");
  for (const std::span<uint8_t> block : blocks) memory::release(block);
  expect(memory::cached_bytes() == memory::kMaxCachedBytes, "bounded");
  memory::trim();
  expect(memory::cached_bytes() == 0, "trimmed");
});
#endif

const Test order("the pool takes the costliest task first, and then its idle task", [] {
  std::latch started(1), submitted(1);
  std::promise<void> idle;
  std::vector<size_t> costs;
  Pool pool(1, {}, [&] { idle.set_value(); });
  pool.submit(0, [&] {
    started.count_down();
    submitted.wait();
  });
  started.wait();
  for (const size_t cost : {2, 9, 1, 5}) pool.submit(cost, [&costs, cost] { costs.push_back(cost); });
  submitted.count_down();
  idle.get_future().wait();
  expect(costs == std::vector<size_t>{9, 5, 2, 1}, "order");
});

}  // namespace
}  // namespace marquetry::test
