#include "recon/updates.hpp"

#include <algorithm>
#include <numeric>

#include "recon/count_balance.hpp"

namespace osem {
namespace {

/// BSREM keeps voxels above this share of the uniform level, since one at 0 could never leave it.
constexpr double floor_share = 1e-5;
/// The default relaxation is this for each subset after the first: more of them make a wider cycle to close, and a
/// single one makes none.
constexpr double relaxation_per_subset = 0.01;

/// Writes what Workspace::write_support takes, and returns the sum of the sensitivity over the support.
double find_support(std::span<const float> sensitivity, std::span<const float> mask, Index subsets, Index slices,
                    std::span<float> mean_sensitivity) {
  const Index voxels = std::ssize(mean_sensitivity) / slices;
  std::vector<double> sums(slices);
#pragma omp parallel for
  for (Index slice = 0; slice < slices; ++slice) {
    const float* seen = &sensitivity[slice * voxels % sensitivity.size()];
    double sum = 0;
    for (Index voxel = 0; voxel < voxels; ++voxel) {
      const Index index = slice * voxels + voxel;
      const float own = mask.empty() || mask[index] > 0 ? seen[voxel] : 0;
      mean_sensitivity[index] = seen_part(own / static_cast<float>(subsets));
      sum += own;
    }
    sums[slice] = sum;
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// Every update multiplies, so a voxel that starts at 0 stays there, and a mask needs no more than this.
void write_start(Workspace& workspace, std::span<const float> initial, float level, std::span<const float> mask,
                 std::span<float> scratch) {
  if (!mask.empty()) {
    for (std::size_t index = 0; index < scratch.size(); ++index) {
      const float value = initial.empty() ? level : initial[index];
      scratch[index] = mask[index] > 0 ? value : 0;
    }
    workspace.write_image(scratch);
  } else if (!initial.empty()) {
    workspace.write_image(initial);
  } else {
    workspace.fill_image(level);
  }
}

}  // namespace

Updates::Updates(const Projector& projector, Workspace& workspace, const ScanSpans& scan, const OsemOptions& options,
                 Range batch, std::span<float> scratch)
    : workspace_(&workspace) {
  const auto part = [&](const Image* image) {
    return image != nullptr ? image->values(batch) : std::span<const float>();
  };
  const Index subsets = projector.subsets().count();
  double level = options.start_level;
  if (is_penalised(options)) {
    penalty_ = make_penalty(options.prior, subsets);
    penalty_->epsilon *= static_cast<float>(std::min(1.0, options.start_level));
    const double sensitivity =
        find_support(workspace.total_sensitivity(), part(options.mask), subsets, batch.size(), scratch);
    workspace.write_support(scratch);
    if (options.algorithm == Algorithm::bsrem) {
      level = sensitivity > 0 ? total_counts(projector, scan) / sensitivity : 0;
      penalty_->is_bsrem = true;
      penalty_->floor = static_cast<float>(floor_share * level);
      relaxation_ = options.relaxation.value_or(relaxation_per_subset * static_cast<double>(subsets - 1));
    }
  }
  write_start(workspace, part(options.initial), static_cast<float>(level), part(options.mask), scratch);
}

void Updates::apply(Index iteration, Index subset) {
  workspace_->forward_ratio(subset);
  if (penalty_) {
    penalty_->step = static_cast<float>(1 / (1 + relaxation_ * static_cast<double>(iteration)));
    workspace_->back_penalised(subset, *penalty_);
  } else {
    workspace_->back_update(subset);
  }
}

std::vector<Index> Updates::held_slices() const {
  std::vector<Index> slices;
  if (penalty_ && !penalty_->is_bsrem) {
    const std::vector<std::int32_t> held = workspace_->held_slices();
    for (Index slice = 0; slice < std::ssize(held); ++slice) {
      if (held[slice] != 0) {
        slices.push_back(slice);
      }
    }
  }
  return slices;
}

}  // namespace osem
