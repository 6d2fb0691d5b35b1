#include "projector/tables/cpu/penalty_kernel.hpp"

#include <algorithm>
#include <array>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "projector/tables/cpu/penalty_kernel.cpp"
#include <hwy/foreach_target.h>
// This must follow it.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace osem::cpu::HWY_NAMESPACE {
namespace {

// The compiler vectorises these loops over the slices, so they share their arithmetic with the other back ends.

constexpr Index block_slices = 128;
using Block = std::array<float, block_slices>;

template <PriorKind Kind>
HWY_INLINE void sum_block(const Penalty penalty, const PaddedGrid grid, const float* HWY_RESTRICT padded, Index size,
                          Block& gradients, Block& curvatures) {
  for (Index i = 0; i < size; ++i) {
    const PriorSums<float> sums = sum_neighbours<Kind>(penalty, grid, padded + i);
    gradients[i] = sums.gradient;
    curvatures[i] = sums.curvature;
  }
}

HWY_FLATTEN void update_column(const Penalty& shared_penalty, const PaddedGrid& grid, const PenalisedColumn& column) {
  const Penalty penalty = shared_penalty;  // A copy cannot be changed by the stores below.
  for (Index first = 0; first < column.slices; first += block_slices) {
    const Index size = std::min(block_slices, column.slices - first);
    Block gradients;
    Block curvatures;
    if (penalty.kind == PriorKind::rdp) {
      sum_block<PriorKind::rdp>(penalty, grid, column.padded + first, size, gradients, curvatures);
    } else {
      sum_block<PriorKind::quadratic>(penalty, grid, column.padded + first, size, gradients, curvatures);
    }

    Block repeated;
    std::fill_n(repeated.begin(), column.per_slice ? 0 : size, *column.inverse_sensitivity);
    const float* inverse = column.per_slice ? column.inverse_sensitivity + first : repeated.data();
    float* image = column.image + first;
    const float* correction = column.correction + first;
    const float* mean = column.mean_sensitivity + first;
    std::int32_t* held = column.held + first;
    const auto terms = [&](Index i) {
      return VoxelTerms<float>{image[i], correction[i], inverse[i], mean[i], {gradients[i], curvatures[i]}};
    };
    for (Index i = 0; i < (penalty.is_bsrem ? size : 0); ++i) {
      image[i] = bsrem_update(penalty, terms(i)).activity;
    }
    for (Index i = 0; i < (penalty.is_bsrem ? 0 : size); ++i) {
      const Updated<float> updated = osl_update(penalty, terms(i));
      image[i] = updated.activity;
      held[i] |= updated.held ? 1 : 0;
    }
  }
}

}  // namespace

PenaltyKernel target_penalty_kernel() { return update_column; }

}  // namespace osem::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace osem::cpu {

HWY_EXPORT(target_penalty_kernel);

PenaltyKernel best_penalty_kernel() { return HWY_DYNAMIC_DISPATCH(target_penalty_kernel)(); }

}  // namespace osem::cpu
#endif
