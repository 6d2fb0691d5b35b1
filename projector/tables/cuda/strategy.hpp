// Which kernels a job gets. It depends on the tables, the GPU and the whole job's slice count, never on a batch.
#pragma once

#include "projector/backend.hpp"
#include "projector/cuda/hardware.hpp"
#include "projector/tables/cuda/back_plan.hpp"
#include "projector/tables/cuda/forward_plan.hpp"
#include "projector/tables/plan/factors.hpp"

namespace osem::cuda {

/// How the float32 kernels share a warp between slices and voxels.
enum class Lanes {
  one_slice,  ///< 8 voxels, with 4 taps a lane.
  slices_32,  ///< 4 voxels, with 4 slices a lane.
  slices_128,
};

/// A batch has at most this many slices: a larger image would only leave the L2 cache.
inline constexpr Index most_batch_slices = 128;

/// The slices whose sums fit in the registers of one warp of the tensor kernel for back projection.
inline constexpr int most_back_slices = 112;
inline constexpr int most_pass_views = 24;

/// Tensor cores round their sums towards 0. Over a few steps that bias stays below the splits' own error; a kernel
/// that takes more must add their products itself, which is slower.
constexpr bool is_long_sum(Index steps) { return steps > 64; }

class Strategy {
 public:
  Strategy(const Factors& factors, const Subsets& subsets, const ProjectorOptions& options, const Hardware& hardware);

  [[nodiscard]] Lanes lanes() const { return lanes_; }
  /// A batch's slices are padded to a multiple of this.
  [[nodiscard]] int pitch_step() const;
  /// The most views in one launch, which bounds both its time and its partial sums.
  [[nodiscard]] Index pass_views() const { return pass_views_; }

  [[nodiscard]] ForwardKind forward_kind(const BandedMatrix& matrix) const;
  [[nodiscard]] Index forward_regions(const BandedMatrix& matrix) const;
  [[nodiscard]] bool back_uses_tensor_cores(const BandedMatrix& matrix, const BackPlan& plan) const;

 private:
  Hardware hardware_;
  Index batch_slices_;
  Lanes lanes_;
  bool tensor_;
  bool tensor_forced_;
  Index pass_views_;
};

}  // namespace osem::cuda
