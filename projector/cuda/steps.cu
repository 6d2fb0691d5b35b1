// Runs the steps that are written for host and device.
#include "projector/cuda/launch.cuh"
#include "projector/steps.hpp"

namespace osem::cuda {
namespace {

constexpr int block_threads = 256;

/// A thread owns one value. Neighbours come through the L1 cache.
template <class Kind>
__global__ void __launch_bounds__(block_threads) step_kernel(ImageLayout layout, Kind step) {
  const Index index = Index{blockIdx.x} * block_threads + threadIdx.x;
  const Site site{static_cast<int>(index / layout.pitch), static_cast<int>(index % layout.pitch), index};
  await_previous_kernel();
  if (site.element < layout.voxels && site.slice < layout.slices) {
    step.template apply<float>(site);
  }
}

}  // namespace

void run_step(ImageLayout layout, const Step& step, Stream stream) {
  const auto run = [&]<class Kind>(const Kind& kind) {
    launch(step_kernel<Kind>, blocks_for(layout.size(), block_threads), block_threads, stream, layout, kind);
  };
  std::visit(run, step.kind);
}

}  // namespace osem::cuda
