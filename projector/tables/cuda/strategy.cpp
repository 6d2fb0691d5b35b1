#include "projector/tables/cuda/strategy.hpp"

#include <algorithm>

namespace osem::cuda {
namespace {

Lanes choose_lanes(Index slices, bool tensor) {
  if (slices <= (tensor ? 1 : 4)) {
    return Lanes::one_slice;
  }
  return slices <= 64 ? Lanes::slices_32 : Lanes::slices_128;
}

bool can_use_tensor_cores(const Factors& factors, const Hardware& hardware) {
  // The splits' error is relative to each product, so it is relative to a sum only if the products share a sign.
  // The factors of a low rank have had their cancellation checked.
  constexpr Index most_quads = Index{1} << 26;
  return hardware.compute_major >= 8 && !factors.first.tables.has_negative_lsf() &&
         factors.first.rows() * 4 * band_quads(factors.first.taps) <= most_quads;
}

bool is_histogram(const BandedMatrix& matrix) { return matrix.bins_per_shift > 0; }

}  // namespace

Strategy::Strategy(const Factors& factors, const Subsets& subsets, const ProjectorOptions& options,
                   const Hardware& hardware)
    : hardware_(hardware),
      batch_slices_(std::min(planning_slices(options.slices), most_batch_slices)),
      tensor_forced_(options.path == KernelPath::tensor) {
  // OS-EM slowly amplifies the splits' error in the weights. After this many updates it is half of the tolerance.
  constexpr Index most_updates = 500;
  const bool wanted = tensor_forced_ || (options.path != KernelPath::banded && options.slices > 1 && options.updates &&
                                         *options.updates <= most_updates);
  tensor_ = wanted && can_use_tensor_cores(factors, hardware);
  lanes_ = choose_lanes(options.slices, tensor_);

  // A tenth of a second on a small GPU: far from any display watchdog.
  constexpr Index most_products = Index{1} << 37;
  const BandedMatrix& matrix = factors.first;
  const Index view_products = matrix.voxels() * std::min(matrix.taps, matrix.bins) * most_batch_slices;
  const Index limit = std::clamp<Index>(most_products / view_products, 1, most_pass_views);
  pass_views_ = divide_up(subsets.largest(), divide_up(subsets.largest(), limit));
}

int Strategy::pitch_step() const {
  if (tensor_) {
    return 16;
  }
  return lanes_ == Lanes::one_slice ? 1 : 4;
}

ForwardKind Strategy::forward_kind(const BandedMatrix& matrix) const {
  if (is_histogram(matrix)) {
    return ForwardKind::histogram;
  }
  if (!tensor_) {
    return ForwardKind::banded;
  }
  return matrix.taps <= run_taps + 1 ? ForwardKind::tensor_narrow : ForwardKind::tensor_wide;
}

Index Strategy::forward_regions(const BandedMatrix& matrix) const {
  if (is_histogram(matrix)) {
    return 1;
  }
  // Every view reads a region's voxels, so they must stay in the L2 cache...
  constexpr Index smallest_cached = Index{128} * 128;
  const Index cache_share = hardware_.l2_bytes / 3;
  const Index cached_voxels = std::max(smallest_cached, cache_share / (batch_slices_ * Index{sizeof(float)}));
  // ...and a launch must have warps for the whole GPU, as long as each still gets some voxels.
  constexpr Index multiprocessor_warps = 24;
  const ForwardKind kind = forward_kind(matrix);
  const Index window_warps = kind == ForwardKind::tensor_wide ? 1 : narrow_window_warps;
  const Index warps = forward_windows(matrix, kind).count * window_warps * pass_views_;
  const Index filling = std::min(hardware_.multiprocessors * multiprocessor_warps / warps, matrix.voxels() / 256);
  return std::max({Index{1}, filling, divide_up(matrix.voxels(), cached_voxels)});
}

bool Strategy::back_uses_tensor_cores(const BandedMatrix& matrix, const BackPlan& plan) const {
  // A product costs about a twelfth as much on tensor cores, but there the zeros in a tile's window count too.
  return tensor_ && !is_histogram(matrix) && (tensor_forced_ || plan.density > 1.0 / 12);
}

}  // namespace osem::cuda
