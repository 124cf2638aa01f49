// Address space from the operating system.
#pragma once

#include <cstddef>
#include <cstdint>

namespace marquetry::virtual_memory {

constexpr size_t kHugePageSize = size_t{2} << 20;

size_t page_size();

// Maps a multiple of kHugePageSize, backed by huge pages where the system has them. Throws std::bad_alloc.
uint8_t* map(size_t size);

void unmap(uint8_t* start, size_t size);

// Frees the memory behind whole pages. They stay usable, and lose their content.
void discard(uint8_t* start, size_t size);

}  // namespace marquetry::virtual_memory
