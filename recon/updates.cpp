#include "recon/updates.hpp"

#include <algorithm>
#include <numeric>

#include "data/support/parallel.hpp"
#include "projector/steps.hpp"
#include "recon/count_balance.hpp"

namespace osem {
namespace {

/// BSREM keeps voxels above this share of the uniform level, since one at 0 could never leave it.
constexpr double floor_share = 1e-5;
/// The default relaxation is this for each subset after the first: more of them make a wider cycle to close, and a
/// single one makes none.
constexpr double relaxation_per_subset = 0.01;

/// Writes each voxel's mean sensitivity within the support, and returns the sum of the sensitivity over the support.
double find_support(std::span<const float> sensitivity, std::span<const float> mask, Index subsets, Index slices,
                    std::span<float> mean_sensitivity) {
  const Index voxels = std::ssize(mean_sensitivity) / slices;
  std::vector<double> sums(slices);
  parallel_for(slices, [&](Index slice) {
    const float* seen = &sensitivity[slice * voxels % sensitivity.size()];
    double sum = 0;
    for (Index voxel = 0; voxel < voxels; ++voxel) {
      const Index index = slice * voxels + voxel;
      const float own = mask.empty() || mask[index] > 0 ? seen[voxel] : 0;
      mean_sensitivity[index] = seen_part(own / static_cast<float>(subsets));
      sum += own;
    }
    sums[slice] = sum;
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// For each voxel, whether any slice of the mask has it.
std::vector<std::uint8_t> columns_of(std::span<const float> mask, Index slices) {
  std::vector<std::uint8_t> columns(mask.size() / slices);
  for (std::size_t first = 0; first < mask.size(); first += columns.size()) {
    std::ranges::transform(columns, mask.subspan(first), columns.begin(), [](std::uint8_t any, float own) {
      return static_cast<std::uint8_t>(any | (own > 0 ? 1 : 0));
    });
  }
  return columns;
}

/// Every update multiplies, so a voxel that starts at 0 stays there, and a mask needs no more than this.
void write_start(Array& image, std::span<const float> initial, float level, std::span<const float> mask,
                 std::span<float> scratch) {
  if (!mask.empty()) {
    for (std::size_t index = 0; index < scratch.size(); ++index) {
      const float value = initial.empty() ? level : initial[index];
      scratch[index] = mask[index] > 0 ? value : 0;
    }
    image.write(scratch);
  } else if (!initial.empty()) {
    image.write(initial);
  } else {
    image.fill(level);
  }
}

}  // namespace

Updates::Updates(Operator& model, std::span<const ScanSpans> scans, const OsemOptions& options, Range batch,
                 std::span<float> scratch)
    : model_(&model), image_(model.workspace(), model.image()) {
  const auto part = [&](const Image* image) {
    return image != nullptr ? image->values(batch) : std::span<const float>();
  };
  const bool is_map = options.algorithm == Algorithm::map;
  const Index subsets = is_map ? 1 : model.subsets();  // MAP takes them all as one.
  const Array& total_sensitivity = model.sensitivities().total;
  double level = options.start_level;
  double counts = 0;
  if (is_penalised(options)) {
    Workspace& workspace = model.workspace();
    const auto [slices, ny, nx] = model.image().shape();
    const double sensitivity = find_support(total_sensitivity.read(), part(options.mask), subsets, slices, scratch);
    Penalised& own = penalised_.emplace(Penalised{.kind = options.prior.kind,
                                                  .penalty = make_penalty(options.prior, subsets),
                                                  .relaxation = 0,
                                                  .mean_sensitivity{workspace, model.image(), scratch},
                                                  .padded{workspace, Layout(ImageShape{slices + 2, ny + 2, nx + 2})},
                                                  .held{}});
    own.padded.fill(no_voxel);
    own.penalty.epsilon *= static_cast<float>(std::min(1.0, options.start_level));
    if (options.algorithm == Algorithm::bsrem || is_map) {
      counts = total_counts(model, scans);
      level = sensitivity > 0 ? counts / sensitivity : 0;
      own.penalty.floor = static_cast<float>(floor_share * level);
      own.relaxation = options.relaxation.value_or(relaxation_per_subset * static_cast<double>(subsets - 1));
    } else {
      own.held.emplace(workspace, model.image());
    }
  }
  model.restrict_to(columns_of(part(options.mask), batch.size()));
  write_start(image_, part(options.initial), static_cast<float>(level), part(options.mask), scratch);
  if (is_map && penalised_) {
    Penalised& own = *penalised_;
    search_.emplace(
        model,
        MapSearch::Terms{own.kind, own.penalty, std::move(own.mean_sensitivity), std::move(own.padded), counts, level},
        std::move(image_));
    penalised_.reset();
  }
}

void Updates::apply(Index iteration, Index subset, std::span<const Measured> y) {
  if (search_) {
    search_->apply(subset, y);
  } else if (penalised_) {
    penalised_->penalty.step = static_cast<float>(1 / (1 + penalised_->relaxation * static_cast<double>(iteration)));
    apply_penalised(*penalised_, subset, y);
  } else {
    model_->update(subset, image_, y);
  }
}

void Updates::apply_penalised(Penalised& own, Index subset, std::span<const Measured> y) {
  Workspace& workspace = model_->workspace();
  const Layout& layout = model_->image();
  Array correction(workspace, layout);
  model_->correct(subset, image_, y, correction);

  const Array& kept = model_->sensitivities().inverse[subset];
  std::optional<Array> repeated;
  if (kept.layout() != layout) {
    repeated.emplace(workspace, layout).add(kept);
  }
  const Array& inverse = repeated ? *repeated : kept;
  const PadImage copy{image_, own.mean_sensitivity, padded_grid(layout.shape()), own.padded.data<void>()};
  workspace.run(layout, {copy});
  const auto update = [&]<PriorKind Kind>() {
    workspace.run(layout, own.held
                              ? Step{UpdatePenalised<Kind, false>{copy, correction, inverse, *own.held, own.penalty}}
                              : Step{UpdatePenalised<Kind, true>{copy, correction, inverse, {}, own.penalty}});
  };
  own.kind == PriorKind::rdp ? update.operator()<PriorKind::rdp>() : update.operator()<PriorKind::quadratic>();
}

std::vector<Index> Updates::held_slices() const {
  std::vector<Index> slices;
  if (penalised_ && penalised_->held) {
    const Image held(model_->image().shape(), penalised_->held->read());
    for (Index slice = 0; slice < held.shape().slices; ++slice) {
      if (std::ranges::max(held.values({slice, slice + 1})) > 0) {
        slices.push_back(slice);
      }
    }
  }
  return slices;
}

}  // namespace osem
