// Scans JSON Lines. An input is the size of a plan in bytes, its words, and then the text.
#include <algorithm>

#include "test/fuzz/harness.h"
#include "text/jobs.h"

namespace marquetry::fuzz {
namespace {

constexpr uint32_t kReadJson = 1;
// Every place may need a slot for each byte of the text.
constexpr double kBytesPerSlot = 16;
constexpr double kBytesPerPlace = 16 << 10;

bool agree(const MessageReply& a, const MessageReply& b) {
  return std::ranges::equal(a.buffers, b.buffers, [](const Buffer& x, const Buffer& y) { return are_equal(x, y); });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Request request({data, size});
  std::vector<uint32_t> words = {kReadJson, 1};
  std::vector<uint8_t> text;
  try {
    const auto plan = request.section<uint32_t>(request.words<1>()[0]);
    words.insert(words.end(), plan.begin(), plan.end());
    const Bytes rest = request.last_section();
    text.assign(rest.size() + 1, '\n');
    std::ranges::copy(rest, text.begin());
  } catch (const KernelFault&) {
    return -1;
  }
  TextJob job;
  job.buffers = {{reinterpret_cast<const uint8_t*>(words.data()), 4 * words.size()}, text};
  // The names that a plan can choose from, as the buffers from 2 on.
  for (const std::string_view name : {"", "value", "a", "b", "ab", "1"}) {
    job.buffers.emplace_back(reinterpret_cast<const uint8_t*>(name.data()), name.size());
  }
  run_on_both_paths(run_text, job, kBytesPerPlace * double(size) + kBytesPerSlot * double(size * words.size()), agree);
  return 0;
}

}  // namespace marquetry::fuzz
