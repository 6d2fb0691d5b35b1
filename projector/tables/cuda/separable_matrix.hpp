// A separable plan on the device, and its launches.
#pragma once

#include "projector/tables/cuda/separable_kernels.hpp"
#include "projector/workspace.hpp"

namespace osem::cuda {

/// The part of a plan that some columns need.
struct Restriction {
  std::shared_ptr<RayEntry> entries;
  std::shared_ptr<Ray> rays;
  std::shared_ptr<const std::int32_t> patches;
  int patch_count;
};

/// What one launch works on. Without a restriction it takes every column.
struct SeparablePass {
  Range slots;
  ImageLayout layout;
  CodedAttenuation attenuation;
  const std::int32_t* order;  ///< See SeparableArguments.
  const Restriction* restriction;
};

class SeparableMatrix {
 public:
  SeparableMatrix(const Device& device, const BandedMatrix& matrix, SeparablePlan plan);

  /// The floats that `forward` writes for each view and slice.
  [[nodiscard]] Index sum_rows() const { return Index{ray_count_} * (2 * reach_ + 1); }
  /// The zeros that `back` needs after each sinogram.
  [[nodiscard]] Index overread_bins() const { return Index{2} * most_pairs(reach_); }
  [[nodiscard]] Index restriction_bytes() const;

  /// `kept` is not 0 for the voxels whose columns are wanted.
  [[nodiscard]] Restriction restrict_to(std::span<const std::uint8_t> kept, Workspace& workspace, Stream stream) const;
  RaySums forward(const SeparablePass& pass, const float* image, float* sums, Stream stream) const;
  void back(const SeparablePass& pass, const Sinograms& sinograms, const ImageSink& sink, Stream stream) const;

 private:
  [[nodiscard]] SeparableArguments arguments(const SeparablePass& pass) const;

  int reach_;
  int ray_count_;
  int voxels_;
  int row_quads_;
  Index slots_;
  std::vector<PatchVoxels> patches_;
  DeviceArray<float> weights_;
  DeviceArray<float> shifted_;
  DeviceArray<RayEntry> entries_;
  DeviceArray<Ray> rays_;
  DeviceArray<PatchVoxels> patch_voxels_;
  DeviceArray<PatchView> patch_views_;
};

}  // namespace osem::cuda
