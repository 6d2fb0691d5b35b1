#include "recon/checks/misfit.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "data/model.hpp"

namespace osem {
namespace {

constexpr Index sampled_views = 7;
constexpr Index sampled_voxels = 1024;
constexpr Index detector_zones = 16;

struct DrawnVoxel {
  Index slice = 0;
  Index voxel = 0;
  double weight = 0;  ///< The activity that it stands for, up to a factor that all share.
};

/// The mean weight of each axial tap; or a single 1.
std::vector<double> mean_taps(const Tables& tables) {
  const Index taps = tables.shape().axial_taps;
  std::vector<double> means(std::max<Index>(taps, 1), taps == 0 ? 1 : 0);
  for (Index index = 0; index < std::ssize(tables.lsf_axial()); ++index) {
    means[index % taps] += std::abs(tables.lsf_axial()[index]) / static_cast<double>(tables.shape().lsf_rows);
  }
  return means;
}

/// One from each equal part of the activity that reaches the row. The golden ratio places it within its part, so that
/// the draws do not fall in step with the grid.
std::vector<DrawnVoxel> draw_voxels(const Tables& tables, const Image& image, Index row) {
  const std::vector<double> taps = mean_taps(tables);
  const Index reach = std::ssize(taps) / 2;
  const auto for_each_voxel = [&](const auto& visit) {
    for (Index slice = std::max<Index>(0, row - reach); slice < std::min(image.shape().slices, row + reach + 1);
         ++slice) {
      const std::span<const float> values = image.values({slice, slice + 1});
      const double tap = taps[row - slice + reach];
      for (Index voxel = 0; voxel < std::ssize(values); ++voxel) {
        visit(slice, voxel, tap, tap * std::max(values[voxel], 0.0F));
      }
    }
  };
  double total = 0;
  for_each_voxel([&](Index /*slice*/, Index /*voxel*/, double /*tap*/, double share) { total += share; });
  std::vector<DrawnVoxel> drawn;
  const double part = total / sampled_voxels;
  double passed = 0;
  double next = part / 2;
  for_each_voxel([&](Index slice, Index voxel, double tap, double share) {
    passed += share;
    while (next < passed) {
      drawn.push_back({slice, voxel, 1 / tap});
      const auto count = static_cast<double>(drawn.size());
      next = part * (count + std::fmod(count * std::numbers::phi, 1.0));
    }
  });
  return drawn;
}

double transmission(const AttenuationMap& map, Index view, const DrawnVoxel& from) {
  const Image& mu = map.mu_per_cm();
  const Index x = from.voxel % mu.shape().nx;
  const Index y = from.voxel / mu.shape().nx;
  const float depth_cm = map.depths()[view].at(static_cast<int>(x), static_cast<int>(y));
  float integral = 0;
  for (const RayStep& step : map.ray(view)) {
    if (step.start_cm >= depth_cm || x + step.dx < 0 || x + step.dx >= mu.shape().nx || y + step.dy < 0 ||
        y + step.dy >= mu.shape().ny) {
      break;
    }
    integral += mu.at(from.slice, y + step.dy, x + step.dx) * length_before(step, depth_cm);
  }
  return std::exp(-integral);
}

/// Up to a factor, and before the normalization.
std::vector<float> project_drawn(const Tables& tables, const AttenuationMap* map, std::span<const DrawnVoxel> drawn,
                                 Index row, Index view) {
  const TableShape& shape = tables.shape();
  std::vector<float> line(shape.bins);
  for (const DrawnVoxel& from : drawn) {
    const Index entry = view * shape.voxels() + from.voxel;
    const Index u = tables.u()[entry];
    const double axial =
        shape.axial_taps > 0 ? tables.lsf_axial()[u * shape.axial_taps + row - from.slice + shape.axial_taps / 2] : 1;
    const auto weight = static_cast<float>(from.weight * axial * (map != nullptr ? transmission(*map, view, from) : 1));
    const float* spread = &tables.lsf_row(u)[tables.s()[entry]];
#pragma omp simd
    for (Index bin = 0; bin < shape.bins; ++bin) {
      line[bin] += weight * spread[bin];
    }
  }
  return line;
}

/// `index` is the bin's in the scan.
double efficiency_of(const Tables& tables, const ScanSpans& scan, Index view, Index bin, Index index) {
  return bin_efficiency<double>(tables.normalization()[view * tables.shape().bins + bin]) *
         (scan.slice_normalization.empty() ? 1 : bin_efficiency<double>(scan.slice_normalization[index]));
}

/// A line's sums in overlapping triangular zones.
struct Zones {
  std::vector<double> sums = std::vector<double>(detector_zones + 1);
  double total = 0;

  void add(Index bin, Index bins, double value) {
    const double place = (static_cast<double>(bin) + 0.5) * detector_zones / static_cast<double>(bins);
    const auto zone = static_cast<Index>(place);
    sums[zone] += value * (static_cast<double>(zone + 1) - place);
    sums[zone + 1] += value * (place - static_cast<double>(zone));
    total += value;
  }
};

}  // namespace

std::vector<Index> sample_views(const Subsets& subsets) {
  std::vector<Index> used(subsets.order().begin(), subsets.order().end());
  std::ranges::sort(used);
  const Index count = std::min(sampled_views, std::ssize(used));
  std::vector<Index> views(count);
  for (Index index = 0; index < count; ++index) {
    views[index] = used[index * std::ssize(used) / count];
  }
  return views;
}

std::vector<double> sample_counts(const Tables& tables, const Scan& scan, std::span<const Index> views) {
  const ScanShape& shape = scan.shape();
  const ScanSpans spans = scan.spans();
  std::vector<double> sums(shape.slices);
  for (Index row = 0; row < shape.slices; ++row) {
    for (const Index view : views) {
      const Index start = (row * shape.views + view) * shape.bins;
      const float* counts = &spans.counts[start];
      const float* shared = &tables.normalization()[view * shape.bins];
      const float* own = spans.slice_normalization.empty() ? shared : &spans.slice_normalization[start];
      float sum = 0;
#pragma omp simd reduction(+ : sum)
      for (Index bin = 0; bin < shape.bins; ++bin) {
        const float count = counts[bin];
        const float seen = is_live(shared[bin]) ? count : 0;
        sum += is_live(own[bin]) ? seen : 0;
      }
      sums[row] += sum;
    }
  }
  return sums;
}

double misplaced_share(const Tables& tables, const Scan& scan, const Image& image, std::span<const Index> views,
                       Index row) {
  const ScanShape& shape = scan.shape();
  const ScanSpans spans = scan.spans();
  const std::vector<DrawnVoxel> drawn = draw_voxels(tables, image, row);
  double misplaced = 0;
  double net = 0;
  double roots = 0;
  // One event weighs at most the least difference between counts.
  double quantum = std::numeric_limits<double>::max();
  for (const Index view : views) {
    const std::vector<float> line = project_drawn(tables, spans.attenuation.map, drawn, row, view);
    Zones counts;
    Zones additive;
    Zones projected;
    double previous = 0;
    for (Index bin = 0; bin < shape.bins; ++bin) {
      const Index index = (row * shape.views + view) * shape.bins + bin;
      if (const double efficiency = efficiency_of(tables, spans, view, bin, index); efficiency > 0) {
        const double count = spans.counts[index];
        counts.add(bin, shape.bins, count);
        additive.add(bin, shape.bins, spans.additive.empty() ? 0 : spans.additive[index]);
        projected.add(bin, shape.bins, line[bin] * efficiency);
        quantum = count != previous ? std::min(quantum, std::abs(count - previous)) : quantum;
        previous = count;
      }
    }
    const double own_net = counts.total - additive.total;
    if (own_net <= 0 || !(projected.total > 0)) {
      continue;
    }
    net += own_net;
    for (Index zone = 0; zone <= detector_zones; ++zone) {
      const double expected = projected.sums[zone] * own_net / projected.total + additive.sums[zone];
      misplaced += std::abs(counts.sums[zone] - expected);
      roots += std::sqrt(std::max(expected, 0.0));
    }
  }
  return net > 0 ? std::max(0.0, misplaced - std::sqrt(quantum) * roots) / (2 * net) : 0;
}

}  // namespace osem
