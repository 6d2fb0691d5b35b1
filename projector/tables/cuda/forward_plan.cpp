#include "projector/tables/cuda/forward_plan.hpp"

#include <cmath>

#include "data/support/parallel.hpp"
#include "projector/tables/plan/counting_sort.hpp"

namespace osem::cuda {
namespace {

struct Region {
  Range ys;
  Range xs;
};

/// Near-equal, near-square rectangles.
std::vector<Region> cut_grid(const TableShape& shape, Index count) {
  const double rows = std::sqrt(static_cast<double>(count * shape.ny) / static_cast<double>(shape.nx));
  const Index down = std::clamp<Index>(std::lround(rows), 1, std::min(count, shape.ny));
  const Index across = std::min(shape.nx, divide_up(count, down));
  std::vector<Region> regions;
  for (Index y = 0; y < down; ++y) {
    for (Index x = 0; x < across; ++x) {
      regions.push_back(
          {{y * shape.ny / down, (y + 1) * shape.ny / down}, {x * shape.nx / across, (x + 1) * shape.nx / across}});
    }
  }
  return regions;
}

/// The order in which a kind of kernel wants its voxels: a key for each first bin, and the keys of each stretch.
class Ordering {
 public:
  Ordering(const BandedMatrix& matrix, ForwardKind kind)
      : kind_(kind),
        taps_(static_cast<int>(matrix.taps)),
        bins_(static_cast<int>(matrix.bins)),
        pieces_(static_cast<int>(divide_up(taps_, run_taps))),
        residue_keys_(pieces_ + bins_ / run_taps + 2) {}

  [[nodiscard]] int key(int first) const {
    switch (kind_) {
      case ForwardKind::banded: {
        // Bands whose first bins differ by a multiple of 16 have pieces that start together, so they are neighbours.
        const int positive = first + pieces_ * run_taps;
        return positive % run_taps * residue_keys_ + positive / run_taps;
      }
      case ForwardKind::histogram:
        return first / taps_;
      case ForwardKind::tensor_narrow:
        return (first + run_taps) / window_runs;
      case ForwardKind::tensor_wide:
        break;
    }
    return first;
  }

  [[nodiscard]] Range all_keys() const {
    return kind_ == ForwardKind::banded ? Range{0, Index{run_taps} * residue_keys_}
                                        : Range{std::min(0, key(1 - taps_)), key(bins_ - 1) + 1};
  }

  [[nodiscard]] Range stretch_keys(int stretch) const {
    if (kind_ == ForwardKind::banded) {
      const int last = key(stretch - run_taps);
      return {last - std::min(pieces_ - 1, last % residue_keys_), last + 1};
    }
    if (kind_ == ForwardKind::tensor_wide) {
      return {stretch * window_bins - taps_ + 1, Index{stretch + 1} * window_bins};
    }
    return {stretch, stretch + 1};
  }

 private:
  ForwardKind kind_;
  int taps_;
  int bins_;
  int pieces_;
  int residue_keys_;
};

PaddedRows padded_rows(const BandedMatrix& matrix, ForwardKind kind) {
  switch (kind) {
    case ForwardKind::tensor_narrow:
      return {matrix, std::max<Index>(window_runs, window_bins - matrix.taps), window_bins};
    case ForwardKind::tensor_wide:
      return {matrix, window_bins, window_bins};
    default:
      return {matrix, round_up(matrix.taps, run_taps) - matrix.taps, 0};
  }
}

}  // namespace

Windows forward_windows(const BandedMatrix& matrix, ForwardKind kind) {
  switch (kind) {
    case ForwardKind::histogram:
      return {0, static_cast<int>(matrix.taps), static_cast<int>(matrix.bins / matrix.taps)};
    case ForwardKind::tensor_wide:
      return {0, window_bins, static_cast<int>(divide_up(matrix.bins, window_bins))};
    default:
      return {-run_taps, window_runs, static_cast<int>(divide_up(matrix.bins + run_taps, window_runs))};
  }
}

ForwardPlan::ForwardPlan(const BandedMatrix& matrix, std::span<const std::int32_t> views, ForwardKind planned_kind,
                         Index wanted_regions)
    : kind(planned_kind),
      windows(forward_windows(matrix, kind)),
      stretch_count(windows.count * (kind == ForwardKind::banded ? window_runs : 1)),
      rows(padded_rows(matrix, kind)),
      entries(views.size() * matrix.voxels()) {
  const TableShape& shape = matrix.tables.shape();
  const std::vector<Region> rectangles = cut_grid(shape, wanted_regions);
  const Ordering ordering(matrix, kind);
  regions = static_cast<int>(rectangles.size());
  stretches.resize(views.size() * regions * stretch_count);

  parallel_for(static_cast<Index>(views.size()), [&](Index slot) {
    CountingSort<ForwardEntry> order;
    ForwardEntry* const own = &entries[slot * matrix.voxels()];
    Stretch* stretch = &stretches[slot * regions * stretch_count];
    std::int32_t used = 0;
    for (const auto& [ys, xs] : rectangles) {
      order.clear();
      for (Index y = ys.begin; y < ys.end; ++y) {
        for (Index voxel = y * shape.nx + xs.begin; voxel < y * shape.nx + xs.end; ++voxel) {
          if (const Band band = matrix.band(views[slot], voxel); matrix.reaches_detector(band)) {
            order.add(ordering.key(band.first), {static_cast<std::int32_t>(voxel), rows.origin(band)});
          }
        }
      }
      order.sort(ordering.all_keys(), own + used);
      for (int index = 0; index < stretch_count; ++index) {
        const Range keys = ordering.stretch_keys(index);
        *stretch++ = {used + order.below(keys.begin), used + order.below(keys.end)};
      }
      used += static_cast<std::int32_t>(order.size());
    }
    std::fill(own + used, own + matrix.voxels(), ForwardEntry{});
  });
}

Index ForwardPlan::longest_sum() const {
  Index voxels = 0;
  for (const auto& [begin, end] : stretches) {
    voxels = std::max<Index>(voxels, end - begin);
  }
  return divide_up(voxels, Index{step_voxels} * (kind == ForwardKind::tensor_narrow ? narrow_window_warps : 1));
}

}  // namespace osem::cuda
