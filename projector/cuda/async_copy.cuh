// Copies to shared memory that do not pass through registers. Before sm_80 they do, and have ended when they return.
#pragma once

#include "projector/cuda/launch.cuh"

namespace osem::cuda {

/// If wanted, starts a copy of 16 bytes that passes the L1 cache by.
__device__ inline void start_copy(void* shared, const void* global, bool wanted) {
#if __CUDA_ARCH__ >= 800
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p cp.async.cg.shared.global [%0], [%1], 16; }"
               :
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(shared))), "l"(global), "r"(wanted ? 1 : 0)
               : "memory");
#else
  if (wanted) {
    *static_cast<float4*>(shared) = *static_cast<const float4*>(global);
  }
#endif
}

__device__ inline void end_copy_group() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until all but the thread's latest `Pending` groups of copies have arrived.
template <int Pending>
__device__ void await_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace osem::cuda
