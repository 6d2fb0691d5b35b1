// Runs the steps that are written for host and device, and the sum of products.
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

/// A thread sums values that lie a whole grid apart, and a block halves its threads' sums down to one. It reads both
/// arrays once.
__global__ void __launch_bounds__(block_threads)
    products_kernel(const float* left, const float* right, double* sums, ImageLayout layout) {
  __shared__ SharedMemory<double[block_threads]> own;
  constexpr int grid_threads = dot_parts * block_threads;
  const int thread = static_cast<int>(threadIdx.x);
  const int first = static_cast<int>(blockIdx.x) * block_threads + thread;
  const Index size = Index{layout.voxels} * layout.pitch;
  const int slice_step = grid_threads % layout.pitch;
  int slice = first % layout.pitch;
  await_previous_kernel();
  double sum = 0;
  for (Index index = first; index < size; index += grid_threads) {
    if (slice < layout.slices) {
      sum += static_cast<double>(left[index]) * static_cast<double>(right[index]);
    }
    slice += slice_step;
    slice -= slice < layout.pitch ? 0 : layout.pitch;
  }
  own[thread] = sum;
  for (int half = block_threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (thread < half) {
      own[thread] += own[thread + half];
    }
  }
  if (thread == 0) {
    sums[blockIdx.x] = own[0];
  }
}

}  // namespace

void sum_products(const float* left, const float* right, double* sums, ImageLayout layout, Stream stream) {
  launch(products_kernel, dot_parts, block_threads, stream, left, right, sums, layout);
}

void run_step(ImageLayout layout, const Step& step, Stream stream) {
  const auto run = [&]<class Kind>(const Kind& kind) {
    launch(step_kernel<Kind>, blocks_for(layout.size(), block_threads), block_threads, stream, layout, kind);
  };
  std::visit(run, step.kind);
}

}  // namespace osem::cuda
