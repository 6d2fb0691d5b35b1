// The launches that project one subset.
#pragma once

#include "projector/tables/cuda/columns.hpp"

namespace osem::cuda {

/// Projects images of one layout, or of a smaller pitch while its columns are not active, and holds the memory that
/// this takes.
class SubsetProjector {
 public:
  SubsetProjector(const CudaPlan& system, CudaWorkspace& workspace, const Layout& layout,
                  const AttenuationSlices& attenuation);

  [[nodiscard]] bool has_columns() const { return columns_.is_active(); }

  /// The floats that it allocates for each unit of pitch, apart from its columns.
  static Index floats_per_slice(const CudaPlan& system);

  /// Projects the image and takes the step, which must be `ratio` or `project`, on the subset's bins.
  void forward(Index subset, const float* image, int pitch, BinStep step, const DeviceScan& scan) const;
  /// Takes a step that needs no projection: `weigh` or `efficiency`.
  void prepare(Index subset, int pitch, BinStep step, const DeviceScan& scan) const;
  /// Back-projects what the last step left. `spare` is an image that holds the sums between passes; it may be the
  /// sink's own unless the sink is an update.
  void back(Index subset, int pitch, const ImageSink& sink, float* spare) const;

 private:
  /// Calls visit(slots of the pass, their sinograms).
  template <class Visit>
  void for_each_pass(Index subset, int pitch, Visit visit) const;
  [[nodiscard]] BinArguments bin_arguments(Range pass, const Sinograms& sinograms, int pitch, BinStep step,
                                           const DeviceScan& scan) const;

  const CudaPlan& system_;
  const Device& device_;
  Columns columns_;
  std::shared_ptr<float> window_sums_;
  std::shared_ptr<float> histograms_;  ///< [bin][view][pitch]: to the basis, one image with views x pitch slices.
  std::shared_ptr<float> sinograms_;
};

}  // namespace osem::cuda
