// Attenuation and the axial response. Both act along a voxel's column and depend on the view, so they turn the image
// into each view's own image, a pass at a time, and the in-plane kernels then take those as they would any other.
#pragma once

#include "projector/cuda/cuda_workspace.hpp"
#include "projector/tables/cuda/cuda_plan.hpp"

namespace osem::cuda {

class Columns {
 public:
  /// All views' attenuation is kept if it fits, and otherwise computed at each use.
  Columns(const CudaPlan& system, CudaWorkspace& workspace, const Layout& layout, const AttenuationSlices& attenuation);

  /// If not, a view's image is the image itself.
  [[nodiscard]] bool is_active() const { return mu_ || system_.axial; }

  /// Room for [the pass's view][voxel][pitch].
  [[nodiscard]] std::shared_ptr<float> take_view_images() const;

  /// view_images = blur(attenuation * image)
  void spread(Range pass, const float* image, float* view_images) const;
  /// The transpose, summed over the pass's views.
  void gather(Range pass, float* view_images, const ImageSink& sink) const;

 private:
  /// Without an order, slot i is view i.
  void attenuate(Range slots, const std::int32_t* order, float* factors) const;
  /// Calls launch(arguments), after computing the pass's attenuation if it is not kept.
  template <class Launch>
  void with_arguments(Range pass, float* view_images, DeviceArray<float> DeviceAxial::*weights, Launch launch) const;

  const CudaPlan& system_;
  CudaWorkspace& workspace_;
  ImageLayout layout_;
  std::optional<Array> mu_;
  Rays rays_{};
  std::shared_ptr<const RayStep> steps_;
  std::shared_ptr<const DepthPlane> depths_;
  std::shared_ptr<const std::int32_t> crossings_;
  std::shared_ptr<float> factors_;  ///< [view][voxel][pitch], if they are kept.
};

}  // namespace osem::cuda
