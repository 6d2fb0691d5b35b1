#include "data/placement.hpp"

#include <algorithm>
#include <cmath>

#include "data/metadata.hpp"
#include "data/support/error.hpp"

namespace osem {
namespace {

using Axes = std::array<std::size_t, 3>;

void check_steps(const Placement& placement) {
  const double volume = determinant(placement.steps_mm);
  const Point sizes = voxel_sizes_mm(placement);
  const Point& origin = placement.origin_mm;
  constexpr double flattest = 1e-3;
  if (!std::isfinite(volume + origin[0] + origin[1] + origin[2]) ||
      std::abs(volume) <= flattest * sizes[0] * sizes[1] * sizes[2]) {
    throw InputError("its voxels of ", sizes[0], " x ", sizes[1], " x ", sizes[2], " mm, from (", origin[0], ", ",
                     origin[1], ", ", origin[2], "), do not span a volume: mend its affine or its voxel sizes");
  }
}

/// The stored axis that is nearest to each of the patient's.
Axes nearest_axes(const Placement& placement) {
  const Point sizes = voxel_sizes_mm(placement);
  const auto agreement = [&](const Axes& axes) {
    double sum = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      sum += std::abs(placement.steps_mm[axes[axis]][axis]) / sizes[axes[axis]];
    }
    return sum;
  };
  Axes axes{0, 1, 2};
  Axes best = axes;
  while (std::ranges::next_permutation(axes).found) {
    best = agreement(axes) > agreement(best) ? axes : best;
  }
  return best;
}

}  // namespace

std::array<double, 16> affine_of(const Placement& placement) {
  const auto& [x, y, z] = placement.steps_mm;
  const Point& origin = placement.origin_mm;
  return {x[0], y[0], z[0], origin[0], x[1], y[1], z[1], origin[1], x[2], y[2], z[2], origin[2], 0, 0, 0, 1};
}

Placement from_affine(std::span<const double> affine) {
  const auto column = [&](std::size_t index) { return Point{affine[index], affine[4 + index], affine[8 + index]}; };
  return {column(3), {column(0), column(1), column(2)}};
}

Point volume_centre(const ImageShape& shape, const Placement& placement) {
  const std::array sides{shape.nx, shape.ny, shape.slices};
  Point centre = placement.origin_mm;
  for (std::size_t axis = 0; axis < centre.size(); ++axis) {
    centre = stepped(centre, placement.steps_mm[axis], static_cast<double>(sides[axis] - 1) / 2);
  }
  return centre;
}

Placement centred_on(Placement placement, const ImageShape& shape, const Point& centre) {
  placement.origin_mm = stepped(placement.origin_mm, stepped(centre, volume_centre(shape, placement), -1));
  return placement;
}

bool knows_direction(const Placement& placement) {
  return placement.has_position || placement.has_direction || placement.steps_mm[2][2] > 0;
}

Directions directions_of(const Placement& placement) {
  const Point sizes = voxel_sizes_mm(placement);
  Directions directions = placement.steps_mm;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::ranges::for_each(directions[axis], [&](double& part) { part /= sizes[axis]; });
  }
  return directions;
}

Directions upright_directions(const Directions& camera) {
  const Axes axes = nearest_axes({.steps_mm = camera});
  Directions directions{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const Point& nearest = camera[axes[axis]];
    directions[axis] = stepped({}, nearest, nearest[axis] < 0 ? -1 : 1);
  }
  return directions;
}

Point voxel_sizes_mm(const Placement& placement) {
  Point sizes{};
  std::ranges::transform(placement.steps_mm, sizes.begin(), length_of);
  return sizes;
}

VoxelSpacing spacing_of(const Placement& placement) {
  constexpr double rounding = 1e-5;
  const auto [x, y, z] = voxel_sizes_mm(placement);
  return {std::abs(x - y) <= rounding * x ? std::optional(x) : std::nullopt, z};
}

Placement centred_placement(const ImageShape& shape, const Point& voxel_sizes_mm) {
  const auto [x, y, z] = voxel_sizes_mm;
  const auto half = [](Index size) { return static_cast<double>(size - 1) / 2; };
  return {.origin_mm = {-half(shape.nx) * x, -half(shape.ny) * y, half(shape.slices) * z},
          .steps_mm = {Point{x, 0, 0}, Point{0, y, 0}, Point{0, 0, -z}}};
}

Placement centred_placement(const ImageShape& shape, const VoxelSpacing& spacing) {
  const double size = spacing.voxel_size_mm.value_or(spacing.slice_size_mm.value_or(1));
  return centred_placement(shape, Point{size, size, spacing.slice_size_mm.value_or(size)});
}

Placement placement_or_centred(const VolumeView& volume, const Attributes& settings) {
  return volume.placement ? *volume.placement : centred_placement(volume.image.shape(), find_spacing(settings));
}

bool is_upright(const Placement& placement) {
  check_steps(placement);
  return nearest_axes(placement) == Axes{0, 1, 2} && placement.steps_mm[0][0] >= 0 && placement.steps_mm[1][1] >= 0;
}

Placement reversed(Placement placement, std::size_t axis, Index size) {
  for (std::size_t part = 0; part < 3; ++part) {
    double& step = placement.steps_mm[axis][part];
    placement.origin_mm[part] += static_cast<double>(size - 1) * step;
    step = 0 - step;  // Unlike negation, this makes no -0.
  }
  return placement;
}

Volume upright(Volume volume) {
  if (!volume.placement || is_upright(*volume.placement)) {
    return volume;
  }
  const ImageShape& stored = volume.image.shape();
  const std::array<Index, 3> stored_sizes{stored.nx, stored.ny, stored.slices};
  const std::array<Index, 3> stored_strides{1, stored.nx, stored.nx * stored.ny};
  const Axes axes = nearest_axes(*volume.placement);

  Placement placement = *volume.placement;
  std::array<Index, 3> strides{};
  Index first = 0;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    placement.steps_mm[axis] = volume.placement->steps_mm[axes[axis]];
    strides[axis] = stored_strides[axes[axis]];
    if (axis < 2 && placement.steps_mm[axis][axis] < 0) {
      placement = reversed(placement, axis, stored_sizes[axes[axis]]);
      first += (stored_sizes[axes[axis]] - 1) * strides[axis];
      strides[axis] = -strides[axis];
    }
  }

  const ImageShape shape{stored_sizes[axes[2]], stored_sizes[axes[1]], stored_sizes[axes[0]]};
  const std::span<const float> values = volume.image.values();
  Image image(shape, 0.0F);
  for (Index z = 0; z < shape.slices; ++z) {
    for (Index y = 0; y < shape.ny; ++y) {
      for (Index x = 0; x < shape.nx; ++x) {
        image.at(z, y, x) = values[first + x * strides[0] + y * strides[1] + z * strides[2]];
      }
    }
  }
  volume.image = std::move(image);
  volume.placement = placement;
  return volume;
}

Volume with_slices_reversed(Volume volume) {
  const Index slices = volume.image.shape().slices;
  reverse_outer_axis(volume.image.values(), slices);
  if (volume.placement) {
    volume.placement = reversed(*volume.placement, 2, slices);
  }
  return volume;
}

}  // namespace osem
