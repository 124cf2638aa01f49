// Reads CSV. An input is a byte of settings, a byte for the reading of each of four columns, and the text.
#include "text/csv.h"

#include "test/fuzz/harness.h"

namespace marquetry::fuzz {
namespace {

constexpr size_t kMaxColumns = 4;
// A byte may be a row of nulls, which takes a cell and a value for each column.
constexpr double kBytesPerByte = 128;

MessageReply run(const MessageJob& job) {
  static constexpr Answer kKernels[] = {read_csv};
  return dispatch(job, kKernels);
}

bool agree(const MessageReply& a, const MessageReply& b) {
  return std::ranges::equal(a.buffers, b.buffers, [](const Buffer& x, const Buffer& y) { return are_equal(x, y); });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size <= kMaxColumns) return -1;
  const uint32_t settings = data[0], column_count = settings % kMaxColumns + 1;
  std::vector<uint32_t> words{0, 1, column_count};
  for (const uint32_t byte : Bytes(data + 1, column_count)) {
    const uint32_t kind = byte % 9, variant = byte / 9 % 3;
    words.insert(words.end(), {kind, kind == 8 ? 3 + 3 * variant : variant == 0 ? uint32_t{'.'} : uint32_t{','}});
  }
  words.insert(words.end(),
               {2, settings >> 2 & 1, settings >> 3 & 1, 1, (settings >> 4 & 3) % 3, settings >> 6 & 1, 3});
  static constexpr uint8_t kComma[] = {','}, kSection[] = {0xc2, 0xa7}, kNull[] = {'N', 'A'};
  const Bytes header(reinterpret_cast<const uint8_t*>(words.data()), 4 * words.size());
  const Bytes text = Bytes(data, size).subspan(1 + kMaxColumns);
  const MessageJob job{{header, text, settings >> 7 ? Bytes(kSection) : Bytes(kComma), kNull}};
  check(run_on_both_paths(run, job, kBytesPerByte * size, agree).has_value(), "text gives a fault");
  return 0;
}

}  // namespace marquetry::fuzz
