// The allocator behind Buffer. Touching fresh memory costs more than decoding into it, so large blocks are carved
// from huge pages and reused. One heap serves the process, from any thread.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <span>

namespace marquetry::memory {

// Free memory beyond this goes back to the operating system at once.
constexpr size_t kMaxCachedBytes = size_t{1} << 30;
// Free memory that has not been reused for this long goes back as other blocks are freed.
constexpr std::chrono::seconds kMaxCachedAge{2};

// At least `size` bytes, at a multiple of 16. Throws std::bad_alloc.
std::span<uint8_t> allocate(size_t size);

// Frees what it can of `block` past the first `size` bytes, and returns the block's new size.
size_t shrink(std::span<uint8_t> block, size_t size);

void release(std::span<uint8_t> block) noexcept;

// Gives all free memory back to the operating system.
void trim();

// The free memory that is kept for reuse, in whole huge pages.
size_t cached_bytes();

}  // namespace marquetry::memory
