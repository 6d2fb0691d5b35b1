// Each view's attenuation of each voxel. All views' is kept if it fits, and otherwise computed at each use.
#pragma once

#include "projector/cuda/cuda_workspace.hpp"
#include "projector/tables/cuda/cuda_plan.hpp"

namespace osem::cuda {

class Attenuation {
 public:
  /// Of one pass. A separable plan gets codes, and any other factors.
  struct Values {
    std::shared_ptr<void> memory{};
    float* factors = nullptr;  ///< [view][voxel][pitch]
    CodedAttenuation coded{};
    const std::int32_t* order = nullptr;  ///< Where each of the pass's views is in them; null if they are its own.
  };

  Attenuation(const CudaPlan& plan, CudaWorkspace& workspace, const Layout& layout, const AttenuationSlices& slices);

  static Index view_bytes(const CudaPlan& plan, Index pitch);

  [[nodiscard]] Values of(Range pass) const;

 private:
  /// Without an order, slot i is view i.
  [[nodiscard]] Values compute(Range slots, const std::int32_t* order) const;

  const CudaPlan& plan_;
  CudaWorkspace& workspace_;
  ImageLayout layout_;
  Array mu_;
  std::shared_ptr<float> highest_mu_;  ///< For codes: of each column.
  Rays rays_{};
  std::shared_ptr<const RayStep> steps_;
  std::shared_ptr<const DepthPlane> depths_;
  std::shared_ptr<const std::int32_t> crossings_;
  Values kept_;
};

}  // namespace osem::cuda
