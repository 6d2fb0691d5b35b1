// The separable kernels' arguments and their launches. As in kernels.hpp, a launch covers one pass.
#pragma once

#include "projector/tables/cuda/kernels.hpp"
#include "projector/tables/cuda/separable_plan.hpp"

namespace osem::cuda {

struct SeparableArguments {
  int reach;
  const float* weights;
  CodedAttenuation attenuation;  ///< Without any, each points to a few zeros.
  int attenuated;                ///< 1 or 0.
  const std::int32_t* order;     ///< Each view's place in the attenuation; null if they are the pass's own.
  ImageLayout layout;
  int views;
};

struct RayArguments : SeparableArguments {
  const RayEntry* entries;
  const Ray* rays;
  int ray_count;
  const float* image;
  float* sums;  ///< See RaySums.
};

struct PatchArguments : SeparableArguments {
  const PatchVoxels* voxels;
  const PatchView* patch_views;
  int patches;
  const std::int32_t* chosen;  ///< The patches to do; null for all.
  int chosen_count;
  const float* shifted;
  int row_quads;
  Sinograms sinograms;  ///< Each must end in `2 * most_pairs(reach)` bins of zeros.
  ImageSink sink;
};

void forward_rays(const RayArguments& arguments, Stream stream);
void back_patches(const PatchArguments& arguments, Stream stream);

/// Copies the rays of all the slots, with only the entries whose voxels are marked as kept.
struct ThinningArguments {
  const RayEntry* entries;
  const Ray* rays;
  const std::uint8_t* kept;
  RayEntry* new_entries;
  Ray* new_rays;
  int voxels;
  int ray_count;
};

void thin_rays(const ThinningArguments& arguments, Index slots, Stream stream);

}  // namespace osem::cuda
