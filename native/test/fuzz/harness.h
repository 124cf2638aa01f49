// What the fuzz targets share. docs/contributing/fuzzing.md describes their inputs.
#pragma once

#include <array>
#include <memory>
#include <variant>

#include "kernels/bits.h"
#include "kernels/job.h"

namespace marquetry::fuzz {

// A few bytes can hold billions of levels, which would leave no time for other inputs.
constexpr size_t kManyLevels = size_t{1} << 16;

// Reports a finding, unless `condition` holds.
void check(bool condition, const char* what);

bool are_equal(const Buffer& a, const Buffer& b);
bool are_equal(const std::optional<Buffer>& a, const std::optional<Buffer>& b);
bool are_equal(const DecodedRun& a, const DecodedRun& b);

// Whether the job has few levels, or keeps something of each, so that it soon runs out of memory.
bool ends_soon(const DecodeJob& job, size_t level_count);

// The memory that so many bytes of pages and so many levels call for.
double declared_bytes(const DecodeJob& job, double page_bytes, double level_count);

// Throws KernelFault where the request ends early.
class Request {
 public:
  explicit Request(Bytes bytes) : reader_(bytes, Fault::kBadJob) {}

  template <size_t kCount>
  std::array<uint32_t, kCount> words() {
    return load<std::array<uint32_t, kCount>>(reader_.take(4 * kCount).data());
  }

  // Each section is a block of its own, so that AddressSanitizer knows where it ends.
  template <class T = uint8_t>
  std::span<T> section(size_t byte_size) {
    const Bytes bytes = reader_.take(byte_size);
    const size_t count = byte_size / sizeof(T);
    const auto block = std::make_shared<std::vector<T>>(count);
    std::copy_n(bytes.data(), count * sizeof(T), reinterpret_cast<uint8_t*>(block->data()));
    blocks_.push_back(block);
    return *block;
  }

  Bytes last_section() { return section(reader_.rest().size()); }

 private:
  ByteReader reader_;
  std::vector<std::shared_ptr<void>> blocks_;
};

enum class Path { kFastest, kPortable };

// Chooses the routines, and a content for new memory that differs by path. From here on it is a finding to hold far
// more memory than `declared_bytes`. Large blocks within that bound are refused, as if memory had run out.
void start_run(Path path, double declared_bytes);

// Runs a kernel on both paths, checks that they agree, and returns the result unless that is a fault.
template <class Result, class Job>
std::optional<Result> run_on_both_paths(Result (*kernel)(const Job&), const Job& job, double declared_bytes,
                                        bool (*agree)(const Result&, const Result&)) {
  const auto run = [&](Path path) -> std::variant<Result, KernelFault> {
    start_run(path, declared_bytes);
    try {
      return kernel(job);
    } catch (const KernelFault& thrown) {
      return thrown;
    }
  };
  auto fastest = run(Path::kFastest), portable = run(Path::kPortable);
  check(fastest.index() == portable.index(), "only one path gives a fault");
  if (const KernelFault* first = std::get_if<KernelFault>(&fastest)) {
    const KernelFault second = std::get<KernelFault>(portable);
    check(first->fault == second.fault && first->page == second.page, "the paths give different faults");
    return {};
  }
  check(agree(std::get<Result>(fastest), std::get<Result>(portable)), "the paths give different results");
  return std::get<Result>(std::move(fastest));
}

}  // namespace marquetry::fuzz
