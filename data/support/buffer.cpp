#include "data/support/buffer.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "data/support/error.hpp"
#include "data/support/memory_size.hpp"

namespace osem {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;
constexpr std::size_t least_large = 2 * huge_page;

/// Large blocks that are not in use, oldest first.
class SpareBlocks {
 public:
  void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (std::size_t index = count_; index-- > 0;) {
      // Aligning a block may have left it up to a huge page longer.
      if (const std::size_t own = malloc_usable_size(blocks_[index]);
          own >= bytes && own - bytes <= bytes / 8 + huge_page) {
        return remove(index);
      }
    }
    return nullptr;
  }

  /// Keeps the block, or frees it.
  void give(void* block) {
    const std::size_t bytes = malloc_usable_size(block);
    if (bytes >= least_large) {
      const std::lock_guard lock(mutex_);
      if (bytes <= most_bytes_ / 2) {
        free_down_to(most_bytes_ - bytes);
        bytes_ += bytes;
        blocks_[count_++] = std::exchange(block, nullptr);
      }
    }
    std::free(block);
  }

  /// Frees them all.
  void set_limit(std::size_t most_bytes) {
    const std::lock_guard lock(mutex_);
    most_bytes_ = most_bytes;
    free_down_to(0);
  }

 private:
  void* remove(std::size_t index) {
    void* block = blocks_[index];
    bytes_ -= malloc_usable_size(block);
    std::copy(blocks_.begin() + index + 1, blocks_.begin() + count_, blocks_.begin() + index);
    --count_;
    return block;
  }

  void free_down_to(std::size_t bytes) {
    while (bytes_ > bytes || count_ == blocks_.size()) {
      std::free(remove(0));
    }
  }

  std::mutex mutex_;
  std::array<void*, 64> blocks_{};
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
  std::size_t most_bytes_ = 0;
};

SpareBlocks spare_blocks;

}  // namespace

SpareBuffers::SpareBuffers(std::size_t most_bytes) { spare_blocks.set_limit(most_bytes); }

SpareBuffers::~SpareBuffers() { spare_blocks.set_limit(0); }

void* allocate_aligned(std::size_t bytes) {
  constexpr std::size_t cache_line = 64;
  const bool large = bytes >= least_large;
  if (void* spare = large ? spare_blocks.take(bytes) : nullptr) {
    return spare;
  }
  // The system may promise more than it has, and kill the process when that is used.
  if (large && bytes > static_cast<std::size_t>(machine_memory_bytes())) {
    throw OutOfMemory(text("out of memory: one array ", shortfall_text(static_cast<Index>(bytes)),
                           ": take fewer slices at a time with {slices}, or a smaller grid"));
  }
  void* memory = nullptr;
  if (posix_memalign(&memory, large ? huge_page : cache_line, std::max(bytes, cache_line)) != 0) {
    spare_blocks.set_limit(0);  // Whoever tries again with less needs the room.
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

void free_aligned(void* memory) noexcept { spare_blocks.give(memory); }

}  // namespace osem
