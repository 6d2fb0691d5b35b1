// Storage for large arrays.
#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace osem {

/// Memory aligned for any vector load, in huge pages where it is large enough and the system has them.
void* allocate_aligned(std::size_t bytes);
void free_aligned(void* memory) noexcept;

/// While it lives, up to so many bytes of large buffers that have been freed are kept for the next of about their size.
/// The system would take their pages back, and clear them again. Make one at a time.
class SpareBuffers {
 public:
  explicit SpareBuffers(std::size_t most_bytes);
  SpareBuffers(const SpareBuffers&) = delete;
  SpareBuffers& operator=(const SpareBuffers&) = delete;
  ~SpareBuffers();
};

template <class T>
struct BufferAllocator {
  using value_type = T;

  BufferAllocator() = default;
  template <class Other>
  explicit BufferAllocator(const BufferAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_aligned(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t /*count*/) noexcept { free_aligned(memory); }

  /// Default-initialises, so that sizing a buffer touches none of its pages.
  template <class Value>
  void construct(Value* place) {
    ::new (static_cast<void*>(place)) Value;
  }

  bool operator==(const BufferAllocator&) const = default;
};

/// A vector whose numbers start unset: `Buffer<float>(n)` must be filled, `Buffer<float>(n, 0.0F)` is zero.
template <class T>
using Buffer = std::vector<T, BufferAllocator<T>>;

}  // namespace osem
