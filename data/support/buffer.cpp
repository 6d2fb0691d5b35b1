#include "data/support/buffer.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "data/support/error.hpp"
#include "data/support/memory_size.hpp"

namespace osem {

void* allocate_aligned(std::size_t bytes) {
  constexpr std::size_t cache_line = 64;
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const bool large = bytes >= 2 * huge_page;
  // The system may promise more than it has, and kill the process when that is used.
  if (large && bytes > static_cast<std::size_t>(machine_memory_bytes())) {
    throw OutOfMemory(text("out of memory: one array ", shortfall_text(static_cast<Index>(bytes)),
                           ": take fewer slices at a time with {slices}, or a smaller grid"));
  }
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : cache_line, std::max(bytes, cache_line)) != 0) {
    throw std::bad_alloc();
  }
#ifdef MADV_HUGEPAGE
  if (large) {
    // Faulting in small pages takes longer than reading a cached file into them. A refusal only costs that time.
    madvise(memory, bytes, MADV_HUGEPAGE);
  }
#endif
  return memory;
}

void free_aligned(void* memory) noexcept { std::free(memory); }

}  // namespace osem
