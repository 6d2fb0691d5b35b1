// Forward and back projection of whole stacks. Images are [slices, ny, nx] and projections [slices, views, bins], in C
// order. Values may be negative.
#pragma once

#include <span>

#include "projector/table_model.hpp"

namespace osem {

/// A and its transpose for one stack, for a caller that applies them again and again. It keeps the back end's memory,
/// and the scan's factors in it, between calls. One thread at a time may use it.
class LinearMap {
 public:
  /// The arguments must outlive it. Throws InputError if they do not fit together.
  LinearMap(const Projector& projector, Index slices, std::span<const float> slice_normalization = {},
            const AttenuationMap* attenuation = nullptr);

  [[nodiscard]] Index slices() const { return slices_; }

  /// Each throws InputError if a size is wrong or a value is not finite. With a stream, both arrays are on the
  /// projector's GPU, and their values are not checked: see Workspace::write_on_gpu.
  void forward(std::span<const float> image, std::span<float> projections, std::optional<GpuStream> stream = {});
  void back(std::span<const float> projections, std::span<float> image, std::optional<GpuStream> stream = {});

 private:
  /// Calls visit(operator, its part of the image, its part of the projections) for each batch.
  template <class Voxel, class Bin, class Visit>
  void for_each_batch(std::span<Voxel> image, std::span<Bin> projections, Visit visit);

  const Projector* projector_;
  Index slices_;
  std::span<const float> slice_normalization_;
  const AttenuationMap* attenuation_;
  TableModel model_;
  std::shared_ptr<Operator> whole_;  ///< If the stack is one batch.
};

Buffer<float> forward_project(const Projector& projector, const Image& image,
                              std::span<const float> slice_normalization = {},
                              const AttenuationMap* attenuation = nullptr);

Image back_project(const Projector& projector, std::span<const float> projections,
                   std::span<const float> slice_normalization = {}, const AttenuationMap* attenuation = nullptr);

}  // namespace osem
