// The launches that project one subset.
#pragma once

#include "projector/tables/cuda/attenuation.hpp"

namespace osem::cuda {

/// Whether a projection may leave out the columns that a restriction does.
enum class Columns { all, wanted };

/// Projects images of one layout, or of a smaller pitch if it has no columns, and holds the memory that
/// this takes.
class SubsetProjector {
 public:
  SubsetProjector(const CudaPlan& system, CudaWorkspace& workspace, const Layout& layout,
                  const AttenuationSlices& attenuation);

  /// Whether attenuation or an axial response gives each view its own image.
  [[nodiscard]] bool has_columns() const { return attenuation_ || system_.shape.axial_taps > 0; }

  /// See Operator::restrict_to.
  void restrict_to(std::span<const std::uint8_t> columns);

  /// The floats that it allocates for each unit of pitch, apart from its columns.
  static Index floats_per_slice(const CudaPlan& system);

  /// Projects the image and takes the step, which must be `ratio` or `project`, on the subset's bins.
  void forward(Index subset, const float* image, int pitch, BinStep step, const DeviceScan& scan,
               Columns columns) const;
  /// Takes a step that needs no projection: `weigh` or `efficiency`.
  void prepare(Index subset, int pitch, BinStep step, const DeviceScan& scan) const;
  /// Back-projects what the last step left. `spare` is an image that holds the sums between passes; it may be the
  /// sink's own unless the sink is an update.
  void back(Index subset, int pitch, const ImageSink& sink, float* spare, Columns columns) const;

 private:
  /// Calls visit(slots of the pass, their sinograms).
  template <class Visit>
  void for_each_pass(Index subset, int pitch, Visit visit) const;
  [[nodiscard]] BinArguments bin_arguments(Range pass, const Sinograms& sinograms, int pitch, BinStep step,
                                           const DeviceScan& scan) const;

  [[nodiscard]] SeparablePass separable_pass(Range pass, const Attenuation::Values& attenuation, Columns columns) const;
  /// With room for [the pass's view][voxel][pitch], which stays taken while `view_images` lives.
  [[nodiscard]] ColumnArguments column_arguments(Range pass, const Attenuation::Values& attenuation,
                                                 DeviceArray<float> DeviceAxial::*weights,
                                                 std::shared_ptr<void>& view_images) const;
  [[nodiscard]] Attenuation::Values attenuation(Range pass) const {
    return attenuation_ ? attenuation_->of(pass) : Attenuation::Values{};
  }

  const CudaPlan& system_;
  CudaWorkspace& workspace_;
  ImageLayout layout_;
  std::optional<Attenuation> attenuation_;
  std::optional<Restriction> restriction_;
  std::shared_ptr<float> window_sums_;
  std::shared_ptr<float> histograms_;  ///< [bin][view][pitch]: to the basis, one image with views x pitch slices.
  std::shared_ptr<float> sinograms_;
};

}  // namespace osem::cuda
