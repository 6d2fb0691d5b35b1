// One banded matrix, planned and on the device, with the kernels that the strategy picked for it.
#pragma once

#include "projector/tables/cuda/kernels.hpp"

namespace osem::cuda {

/// Whether a pass's views share one image, or have one each, one after another.
enum class Views { together, apart };

class ForwardMatrix {
 public:
  ForwardMatrix(const Device& device, const BandedMatrix& matrix, std::span<const std::int32_t> views,
                const Strategy& strategy);

  [[nodiscard]] bool uses_tensor_cores() const;
  /// The floats that `run` writes for each view and slice.
  [[nodiscard]] Index sum_rows() const;
  WindowSums run(Range slots, const float* image, Views views, int pitch, float* sums, Stream stream) const;

 private:
  ForwardKind kind_;
  Lanes lanes_;
  int voxels_;
  bool many_views_;
  Windows windows_;
  int regions_;
  bool long_sums_;
  Index slot_stretches_;
  DeviceArray<ForwardEntry> entries_;
  DeviceArray<Stretch> stretches_;
  DeviceArray<float> weights_;
};

class BackMatrix {
 public:
  BackMatrix(const Device& device, const BandedMatrix& matrix, std::span<const std::int32_t> views,
             const Strategy& strategy);

  /// If so, it reads split sinograms.
  [[nodiscard]] bool uses_tensor_cores() const { return weight_quads_.data() != nullptr; }
  void run(Range slots, const Sinograms& sinograms, int pitch, const ImageSink& sink, Views views, Stream stream) const;

 private:
  Lanes lanes_;
  int voxels_;
  int bins_;
  TileGrid tiles_;
  int row_stride_;
  bool long_sums_;
  int block_tiles_;
  DeviceArray<BackEntry> entries_;
  DeviceArray<TileWindow> windows_;
  DeviceArray<float> weights_;
  DeviceArray<std::int32_t> row_taps_;
  DeviceArray<SplitQuad> weight_quads_;
};

struct DeviceMatrix {
  DeviceMatrix(const Device& device, const BandedMatrix& matrix, std::span<const std::int32_t> views,
               const Strategy& strategy)
      : forward(device, matrix, views, strategy), back(device, matrix, views, strategy) {}

  ForwardMatrix forward;
  BackMatrix back;
};

}  // namespace osem::cuda
