// Attenuation and the axial response. Both act along a voxel's column and depend on the view, so they turn the image
// into each view's own image, a pass at a time, and the in-plane kernels then take those as they would any other.
#pragma once

#include "projector/tables/cuda/system.hpp"

namespace osem::cuda {

class Columns {
 public:
  Columns(const System& system, ImageLayout layout);

  /// For mu that is already on the device as [layer][voxel][pitch], where it must stay; null for no attenuation.
  /// All views' factors are kept if they fit, and otherwise computed at each use.
  void write_attenuation(const AttenuationSlices& attenuation, const float* mu);

  /// If not, a view's image is the image itself.
  [[nodiscard]] bool is_active() const { return mu_ != nullptr || system_.axial.has_value(); }
  /// [the pass's view][voxel][pitch]
  [[nodiscard]] float* view_images() const { return view_images_.data(); }

  /// view_images = blur(attenuation * image)
  void spread(Range pass, const float* image) const;
  /// The transpose, summed over the pass's views.
  void gather(Range pass, const ImageSink& sink) const;

 private:
  void allocate_view_images();
  /// Without an order, slot i is view i.
  void attenuate(Range slots, const std::int32_t* order, float* factors) const;
  /// Also computes the pass's attenuation, if it is not kept.
  [[nodiscard]] ColumnArguments prepare(Range pass, DeviceArray<float> DeviceAxial::*weights) const;

  const System& system_;
  ImageLayout layout_;
  DeviceArray<float> view_images_;
  const float* mu_ = nullptr;
  Rays rays_{};
  DeviceArray<RayStep> steps_;
  DeviceArray<DepthPlane> depths_;
  DeviceArray<std::int32_t> crossings_;
  DeviceArray<std::int32_t> layer_starts_;
  bool keeps_factors_ = false;
  DeviceArray<float> factors_;  ///< [view][voxel][pitch], for all views or for those of a pass.
};

}  // namespace osem::cuda
