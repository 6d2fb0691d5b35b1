// The kernels that any array needs. Arrays are [voxel][pitch], and a scan has its bins as voxels.
#pragma once

#include "projector/cuda/device.hpp"

namespace osem {
struct Step;
}  // namespace osem

namespace osem::cuda {

struct ImageLayout {
  int voxels;
  int slices;
  int pitch;

  [[nodiscard]] constexpr Index size() const { return Index{voxels} * pitch; }
};

/// From [slices][voxels] to [voxel][pitch], with zeros in the padding, and back.
void interleave(const float* stack, float* image, ImageLayout layout, Stream stream);
void deinterleave(const float* image, float* stack, ImageLayout layout, Stream stream);

void run_step(ImageLayout layout, const Step& step, Stream stream);

inline constexpr int dot_parts = 1024;
/// Writes `dot_parts` sums, which add up to that of the two arrays' products.
void sum_products(const float* left, const float* right, double* sums, ImageLayout layout, Stream stream);

/// All the kernels are compiled for the same architectures.
const void* any_kernel();

}  // namespace osem::cuda
