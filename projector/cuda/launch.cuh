// Launching kernels, and what all of them share.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include "projector/cuda/array_kernels.hpp"

namespace osem::cuda {

inline constexpr int warp_lanes = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFFU;

/// A block's shared memory is one static variable of this type: `launch` grants no dynamic shared memory, and
/// nvcc refuses a kernel whose static variables together are larger.
template <class T>
requires(sizeof(T) <= 48 * 1024) using SharedMemory = T;

/// Every kernel calls this, in every thread, before it touches anything that another kernel writes or reads.
/// Until then it may only read its plan and its scan.
__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Starts a plan's entries on their way from device memory, which they would otherwise wait for one after another.
__device__ inline void prefetch(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

template <class... Parameters>
void launch(void (*kernel)(Parameters...), dim3 blocks, dim3 threads, Stream stream,
            std::type_identity_t<Parameters>... arguments) {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t configuration{blocks,        threads,  0,
                                         stream.handle, &overlap, stream.overlaps_launches ? 1U : 0U};
  check(cudaLaunchKernelEx(&configuration, kernel, arguments...), "launch a kernel");
}

inline unsigned blocks_for(Index items, Index per_block) { return static_cast<unsigned>(divide_up(items, per_block)); }

/// {kernel<1>, ..., kernel<Count>}, from make(the width as an integral_constant).
template <int Count, class Make>
constexpr auto kernel_widths(Make make) {
  return [&]<int... Indices>(std::integer_sequence<int, Indices...>) {
    return std::array{make(std::integral_constant<int, Indices + 1>{})...};
  }
  (std::make_integer_sequence<int, Count>{});
}

/// base + index * stride_bytes, in one instruction. Written out, it becomes several, repeated at every use.
template <class T>
__device__ const T* element(const T* base, int index, int stride_bytes = sizeof(T)) {
  const T* address;
  asm("mad.wide.s32 %0, %1, %2, %3;" : "=l"(address) : "r"(index), "r"(stride_bytes), "l"(base));
  __builtin_assume(__isGlobal(address));
  return address;
}

/// For `__launch_bounds__`: `wanted`, or as many blocks as a multiprocessor holds if that is fewer.
constexpr int resident_blocks(int wanted, int block_threads) {
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900
  return std::min(wanted, 2048 / block_threads);
#else
  return std::min(wanted, 1024 / block_threads);
#endif
}

/// Keeps the assembler from moving instructions across this point, with a branch that is never taken. Left alone, it
/// puts all of a loop's products first and the loads for the next round last, where nothing hides their latency.
__device__ inline void keep_order(int not_negative) {
  asm volatile("{ .reg .pred p; setp.lt.s32 p, %0, 0; @p trap; }" ::"r"(not_negative) : "memory");
}

/// Neighbouring slices of one voxel or bin, moved by one instruction.
template <int Width>
struct alignas(Width * sizeof(float)) Pack {
  float values[Width];

  __device__ static Pack load(const float* address) { return *reinterpret_cast<const Pack*>(address); }
  /// Passes the L1 cache by.
  __device__ static Pack load_once(const float* address) requires(Width == 4) {
    Pack pack;
    float* to = pack.values;
    asm volatile("ld.global.L1::no_allocate.v4.f32 {%0,%1,%2,%3}, [%4];"
                 : "=f"(to[0]), "=f"(to[1]), "=f"(to[2]), "=f"(to[3])
                 : "l"(address)
                 : "memory");
    return pack;
  }
  __device__ void store(float* address) const { *reinterpret_cast<Pack*>(address) = *this; }

  __device__ void add(const Pack& other, float weight = 1) {
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      values[i] = fmaf(other.values[i], weight, values[i]);
    }
  }
};

}  // namespace osem::cuda
