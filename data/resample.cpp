#include "data/resample.hpp"

#include <Eigen/Core>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "data/placement.hpp"
#include "data/support/error.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

using Sizes = std::array<Index, 3>;  // Along x, y and z.

/// Headers round positions. An overlap below this share of a voxel is taken for that.
constexpr double rounding = 1e-4;

/// Takes a target voxel's indices to the source's.
struct IndexMap {
  Eigen::Matrix3d steps;
  Eigen::Vector3d origin;
};

Sizes sizes_of(const ImageShape& shape) { return {shape.nx, shape.ny, shape.slices}; }

Eigen::Matrix3d steps_of(const Placement& placement) {
  Eigen::Matrix3d steps = Eigen::Matrix4d(affine_of(placement).data()).transpose().topLeftCorner<3, 3>();
  const bool spans_volume = std::abs(steps.determinant()) > 1e-3 * steps.colwise().norm().prod();
  if (!spans_volume || !Eigen::Vector3d(placement.origin_mm.data()).allFinite()) {
    throw InputError("the volume's position, voxel sizes and directions do not describe a 3D grid: export it again");
  }
  return steps;
}

IndexMap index_map(const Placement& from, const Placement& to) {
  const Eigen::Matrix3d to_source = steps_of(from).inverse();
  return {to_source * steps_of(to),
          to_source * (Eigen::Vector3d(to.origin_mm.data()) - Eigen::Vector3d(from.origin_mm.data()))};
}

/// What one target index takes from consecutive source indices.
struct Taps {
  Index first = 0;
  std::vector<float> weights{};
  float coverage = 0;
};

double overlap(double centre, double width, double low, double high) {
  return std::max(0.0, std::min(centre + width / 2, high) - std::max(centre - width / 2, low));
}

/// The mean over a box at least one source voxel wide. At exactly one, that is linear interpolation.
Taps box_taps(double centre, double width, Index source_size) {
  const double coverage = overlap(centre, width, -0.5, static_cast<double>(source_size) - 0.5) / width;
  if (coverage < rounding) {
    return {};
  }
  const double box = std::max(width, 1.0);
  const auto voxel_at = [&](double place) {
    return static_cast<Index>(std::clamp(std::round(place), 0.0, static_cast<double>(source_size - 1)));
  };
  Taps taps{.first = voxel_at(centre - box / 2 + rounding),
            .coverage = coverage > 1 - rounding ? 1.0F : static_cast<float>(coverage)};
  float sum = 0;
  for (Index voxel = taps.first; voxel <= voxel_at(centre + box / 2 - rounding); ++voxel) {
    const auto place = static_cast<double>(voxel);
    sum += taps.weights.emplace_back(static_cast<float>(overlap(centre, box, place - 0.5, place + 0.5)));
  }
  for (float& weight : taps.weights) {
    weight = weight / sum * taps.coverage;
  }
  return taps;
}

/// The weighted sum of the blocks of `values` that the taps name. They are as long as `sum`, and `stride` apart.
void blend(const Taps& taps, const float* values, Index stride, std::span<float> sum) {
  std::ranges::fill(sum, 0.0F);
  for (Index tap = 0; tap < std::ssize(taps.weights); ++tap) {
    const float weight = taps.weights[tap];
    const float* block = values + (taps.first + tap) * stride;
    for (std::size_t index = 0; index < sum.size(); ++index) {
      sum[index] += weight * block[index];
    }
  }
}

/// For each source axis, the target axis that runs along it; nothing if the grids are tilted against each other.
std::optional<Sizes> matching_axes(const IndexMap& map, const Sizes& sizes) {
  constexpr double drift_limit_voxels = 0.02;
  Sizes axes{};
  for (int axis = 0; axis < 3; ++axis) {
    map.steps.row(axis).cwiseAbs().maxCoeff(&axes[axis]);
    for (Index other = 0; other < 3; ++other) {
      const double drift = std::abs(map.steps(axis, other)) * static_cast<double>(sizes[other]);
      if (other != axes[axis] && drift > drift_limit_voxels) {
        return std::nullopt;
      }
    }
  }
  return std::ranges::is_permutation(axes, Sizes{0, 1, 2}) ? std::optional(axes) : std::nullopt;
}

/// One source axis at a time, slowest first, in bands of rows that stay in the cache.
Resampled resample_aligned(const Image& source, const IndexMap& map, const ImageShape& shape, const Sizes& axes) {
  const Sizes source_sizes = sizes_of(source.shape());
  const Sizes target_strides{1, shape.nx, shape.nx * shape.ny};
  std::array<std::vector<Taps>, 3> taps;
  Sizes strides{};
  for (int axis = 0; axis < 3; ++axis) {
    const double step = map.steps(axis, axes[axis]);
    strides[axis] = target_strides[axes[axis]];
    for (Index index = 0; index < sizes_of(shape)[axes[axis]]; ++index) {
      const double centre = map.origin[axis] + static_cast<double>(index) * step;
      taps[axis].push_back(box_taps(centre, std::abs(step), source_sizes[axis]));
    }
  }
  Resampled result{Image(shape, 0.0F), Image(shape, 0.0F)};
  parallel_for(std::ssize(taps[2]), [&](Index z) {
    const Index width = source_sizes[0];
    Buffer<float> band;
    Buffer<float> row(width);
    for (Index y = 0; y < std::ssize(taps[1]) && taps[2][z].coverage > 0; ++y) {
      const Taps& rows = taps[1][y];
      band.resize(rows.weights.size() * width);
      blend(taps[2][z], &source.values()[rows.first * width], width * source_sizes[1], band);
      blend({.weights = rows.weights}, band.data(), width, row);
      for (Index x = 0; x < std::ssize(taps[0]); ++x) {
        const Index voxel = x * strides[0] + y * strides[1] + z * strides[2];
        const std::vector<float>& weights = taps[0][x].weights;
        result.image.values()[voxel] = std::inner_product(weights.begin(), weights.end(), &row[taps[0][x].first], 0.0F);
        result.coverage.values()[voxel] = taps[0][x].coverage * taps[1][y].coverage * taps[2][z].coverage;
      }
    }
  });
  return result;
}

/// Trilinear; nothing outside the source's voxels.
std::optional<float> interpolate(const Image& source, const Eigen::Vector3d& place) {
  const Sizes sizes = sizes_of(source.shape());
  Sizes low{};
  Sizes high{};
  std::array<float, 3> share{};
  for (int axis = 0; axis < 3; ++axis) {
    if (place[axis] < -0.5 || place[axis] > static_cast<double>(sizes[axis]) - 0.5) {
      return std::nullopt;
    }
    const double inside = std::max(place[axis], 0.0);
    low[axis] = static_cast<Index>(inside);
    high[axis] = std::min(low[axis] + 1, sizes[axis] - 1);
    share[axis] = static_cast<float>(inside - static_cast<double>(low[axis]));
  }
  const auto mix = [&](int axis, auto value_at) {
    return (1 - share[axis]) * value_at(low[axis]) + share[axis] * value_at(high[axis]);
  };
  return mix(
      2, [&](Index z) { return mix(1, [&](Index y) { return mix(0, [&](Index x) { return source.at(z, y, x); }); }); });
}

/// Points spread evenly through a target voxel, about one source voxel apart, relative to its centre.
std::vector<Eigen::Vector3d> sample_offsets(const IndexMap& map) {
  std::vector<Eigen::Vector3d> offsets{Eigen::Vector3d::Zero()};
  for (int axis = 0; axis < 3; ++axis) {
    const int count = static_cast<int>(std::clamp(std::round(map.steps.col(axis).norm()), 1.0, 16.0));
    std::vector<Eigen::Vector3d> spread;
    for (const Eigen::Vector3d& offset : offsets) {
      for (int sample = 0; sample < count; ++sample) {
        spread.emplace_back(offset + map.steps.col(axis) * ((sample + 0.5) / count - 0.5));
      }
    }
    offsets = std::move(spread);
  }
  return offsets;
}

Resampled sample_tilted(const Image& source, const IndexMap& map, const ImageShape& shape) {
  const std::vector<Eigen::Vector3d> offsets = sample_offsets(map);
  const auto count = static_cast<float>(offsets.size());
  Resampled result{Image(shape, 0.0F), Image(shape, 0.0F)};
  parallel_for(shape.slices, [&](Index z) {
    for (Index y = 0; y < shape.ny; ++y) {
      for (Index x = 0; x < shape.nx; ++x) {
        const Eigen::Vector3d centre = map.origin + map.steps * Eigen::Vector3<Index>(x, y, z).cast<double>();
        float sum = 0;
        float inside = 0;
        for (const Eigen::Vector3d& offset : offsets) {
          if (const std::optional<float> value = interpolate(source, centre + offset)) {
            sum += *value;
            ++inside;
          }
        }
        result.image.at(z, y, x) = sum / count;
        result.coverage.at(z, y, x) = inside / count;
      }
    }
  });
  return result;
}

/// A fine source is first averaged to about half the target's voxel, so that a few samples a voxel miss nothing.
Resampled resample_tilted(const Image& source, const IndexMap& map, const ImageShape& shape) {
  Sizes sizes = sizes_of(source.shape());
  Eigen::Vector3d widening;
  for (int axis = 0; axis < 3; ++axis) {
    const auto fine = static_cast<double>(sizes[axis]);
    sizes[axis] = static_cast<Index>(std::ceil(fine / std::max(1.0, map.steps.row(axis).norm() / 2)));
    widening[axis] = fine / static_cast<double>(sizes[axis]);
  }
  if (sizes == sizes_of(source.shape())) {
    return sample_tilted(source, map, shape);
  }
  const IndexMap coarse{widening.asDiagonal(), (widening.array() - 1) / 2};
  const Eigen::Matrix3d to_coarse = widening.cwiseInverse().asDiagonal();
  return sample_tilted(resample_aligned(source, coarse, {sizes[2], sizes[1], sizes[0]}, {0, 1, 2}).image,
                       {to_coarse * map.steps, to_coarse * (map.origin - coarse.origin)}, shape);
}

}  // namespace

Resampled resample(const Image& source, const Placement& from, const ImageShape& shape, const Placement& to) {
  check_shape(shape);
  const IndexMap map = index_map(from, to);
  const std::optional<Sizes> axes = matching_axes(map, sizes_of(shape));
  return axes ? resample_aligned(source, map, shape, *axes) : resample_tilted(source, map, shape);
}

Placement in_voxels_of(const Placement& grid, const Placement& placement) {
  const IndexMap map = index_map(grid, placement);
  Placement result;
  Eigen::Map<Eigen::Vector3d>(result.origin_mm.data()) = map.origin;
  for (int axis = 0; axis < 3; ++axis) {
    Eigen::Map<Eigen::Vector3d>(result.steps_mm[axis].data()) = map.steps.col(axis);
  }
  return result;
}

}  // namespace osem
