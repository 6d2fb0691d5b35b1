// Runs the steps on single elements that are written for host and device: those of a prior, and of the bootstrap.
#include <array>

#include "projector/resampling.hpp"
#include "projector/tables/cuda/launch.cuh"
#include "projector/tables/cuda/penalty_steps.hpp"

namespace osem::cuda {
namespace {

constexpr int block_threads = 256;

/// A thread owns one element. Neighbours come through the L1 cache.
template <class Step>
__global__ void __launch_bounds__(block_threads) element_kernel(Index size, Step step) {
  await_previous_kernel();
  if (const Index index = Index{blockIdx.x} * block_threads + threadIdx.x; index < size) {
    step(index);
  }
}

struct RunOnDevice {
  Stream stream;

  template <class Step>
  void operator()(Index size, const Step& step) const {
    if (size > 0) {
      launch(element_kernel<Step>, blocks_for(size, block_threads), block_threads, stream, size, step);
    }
  }
};

template <class... Steps>
void append_steps(KernelList& list) {
  (append_kernels(list, std::array{element_kernel<Steps>}), ...);
}

}  // namespace

void update_penalised(const PenaltyArrays& arrays, const Penalty& penalty, Stream stream) {
  const RunOnDevice run{stream};
  run(arrays.size(), PadImage{arrays});
  run(arrays.size(), UpdateImage{arrays, penalty});
}

void resample_counts(const Resampling& source, std::uint32_t replicate, float* counts, Stream stream) {
  draw_counts(source, replicate, counts, RunOnDevice{stream});
}

void resample_additive(const Resampling& source, std::uint32_t replicate, float* scratch, float* additive,
                       Stream stream) {
  draw_additive(source, replicate, scratch, additive, RunOnDevice{stream});
}

void list_element_kernels(KernelList& list) {
  append_steps<PadImage, UpdateImage, DrawCounts, ClearEstimate, AddWindow, SmoothAlongRows, FinishAdditive>(list);
}

}  // namespace osem::cuda
