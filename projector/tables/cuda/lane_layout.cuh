// The compile-time form of `Lanes`.
#pragma once

#include "projector/cuda/launch.cuh"
#include "projector/tables/cuda/kernels.hpp"

namespace osem::cuda {

template <Lanes Choice>
struct LaneLayout {
  static constexpr int width = Choice == Lanes::one_slice ? 1 : 4;
  static constexpr int slices = Choice == Lanes::one_slice ? 1 : Choice == Lanes::slices_32 ? 32 : 128;
  static constexpr int slice_lanes = slices / width;
  /// With one slice, four lanes share a voxel's taps, so that one access to the cache fetches them all.
  static constexpr int tap_lanes = Choice == Lanes::one_slice ? 4 : 1;
  static constexpr int voxel_lanes = warp_lanes / slice_lanes / tap_lanes;
  static constexpr int lane_taps = run_taps / tap_lanes;
  using Slices = Pack<width>;
};

/// Calls visit(LaneLayout<lanes>{}).
template <class Visit>
void with_layout(Lanes lanes, Visit visit) {
  switch (lanes) {
    case Lanes::one_slice:
      return visit(LaneLayout<Lanes::one_slice>{});
    case Lanes::slices_32:
      return visit(LaneLayout<Lanes::slices_32>{});
    case Lanes::slices_128:
      return visit(LaneLayout<Lanes::slices_128>{});
  }
}

}  // namespace osem::cuda
