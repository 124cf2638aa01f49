#include "runtime/virtual_memory.h"

#include <new>

#ifdef _WIN32
#include <windows.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

namespace marquetry::virtual_memory {

#ifdef _WIN32

size_t page_size() {
  SYSTEM_INFO system;
  GetSystemInfo(&system);
  return system.dwPageSize;
}

uint8_t* map(size_t size) {
  void* start = VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (start == nullptr) throw std::bad_alloc();
  return static_cast<uint8_t*>(start);
}

void unmap(uint8_t* start, size_t) { VirtualFree(start, 0, MEM_RELEASE); }

void discard(uint8_t* start, size_t size) {
  VirtualAlloc(start, size, MEM_RESET, PAGE_READWRITE);
  // For pages that are not locked, this takes them out of the working set.
  VirtualUnlock(start, size);
}

#else

size_t page_size() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

uint8_t* map(size_t size) {
  // V8 ends the process when it is refused memory, so under a cap this fails first. The excess also serves to align.
  constexpr size_t kHeadroom = size_t{32} << 20;
  void* mapped = mmap(nullptr, size + kHeadroom, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const size_t lead = -reinterpret_cast<uintptr_t>(mapped) % kHugePageSize;
  uint8_t* start = static_cast<uint8_t*>(mapped) + lead;
  if (lead > 0) munmap(mapped, lead);
  munmap(start + size, kHeadroom - lead);
#ifdef MADV_HUGEPAGE
  madvise(start, size, MADV_HUGEPAGE);
#endif
  return start;
}

void unmap(uint8_t* start, size_t size) { munmap(start, size); }

void discard(uint8_t* start, size_t size) {
#ifdef __linux__
  madvise(start, size, MADV_DONTNEED);
#else
  madvise(start, size, MADV_FREE);
#endif
}

#endif

}  // namespace marquetry::virtual_memory
