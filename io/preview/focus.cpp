#include "io/preview/focus.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <queue>
#include <vector>

namespace osem::preview {
namespace {

// Each is in the order z, y, x.
using Voxel = std::array<Index, 3>;
using Box = std::array<Range, 3>;

/// The search compares cells of this share of each axis. An organ is taken to be about three cells wide.
constexpr Index cells_per_axis = 16;

Voxel sizes(const Image& image) { return {image.shape().slices, image.shape().ny, image.shape().nx}; }

Box box_around(const Voxel& centre, const Voxel& reach, const Voxel& size) {
  Box box;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    box[axis] = {std::max<Index>(0, centre[axis] - reach[axis]), std::min(size[axis], centre[axis] + reach[axis] + 1)};
  }
  return box;
}

/// Calls visit(voxel, value) for each positive, finite voxel in the box.
template <class Visit>
void for_each_active(const Image& image, const Box& box, Visit visit) {
  for (Index z = box[0].begin; z < box[0].end; ++z) {
    for (Index y = box[1].begin; y < box[1].end; ++y) {
      for (Index x = box[2].begin; x < box[2].end; ++x) {
        if (const float value = image.at(z, y, x); value > 0 && std::isfinite(value)) {
          visit(Voxel{z, y, x}, value);
        }
      }
    }
  }
}

/// The highest value in the box, less its strays: the top two voxels, or the top thousandth. 0 if none is active.
float robust_peak(const Image& image, const Box& box) {
  const auto strays = [](Index count) { return std::min(count / 8, std::max<Index>(2, count / 1000)); };
  const Index most_kept = strays(box[0].size() * box[1].size() * box[2].size()) + 1;
  std::priority_queue<float, std::vector<float>, std::greater<>> highest;
  Index count = 0;
  for_each_active(image, box, [&](const Voxel& /*voxel*/, float value) {
    if (++count <= most_kept) {
      highest.push(value);
    } else if (value > highest.top()) {
      highest.pop();
      highest.push(value);
    }
  });
  while (std::ssize(highest) > strays(count) + 1) {
    highest.pop();
  }
  return highest.empty() ? 0 : highest.top();
}

/// Squared, so that a small hot organ outweighs a large warm one.
double weight(float value, float peak) {
  const double share = std::min(value, peak) / double{peak};
  return share * share;
}

/// The middle of the cell with the most weight, counting cells for less towards the image's edges.
Voxel hottest_cell(const Image& image, const Voxel& cell_size, float peak) {
  const Voxel size = sizes(image);
  Voxel hottest{};
  double highest = -1;
  for (Index z = 0; z < size[0]; z += cell_size[0]) {
    for (Index y = 0; y < size[1]; y += cell_size[1]) {
      for (Index x = 0; x < size[2]; x += cell_size[2]) {
        Box cell;
        Voxel middle{z, y, x};
        double centrality = 1;
        for (std::size_t axis = 0; axis < cell.size(); ++axis) {
          cell[axis] = {middle[axis], std::min(size[axis], middle[axis] + cell_size[axis])};
          middle[axis] += cell[axis].size() / 2;
          centrality *=
              std::sin(std::numbers::pi * (static_cast<double>(middle[axis]) + 0.5) / static_cast<double>(size[axis]));
        }
        double score = 0;
        for_each_active(image, cell, [&](const Voxel& /*voxel*/, float value) { score += weight(value, peak); });
        if (score * centrality > highest) {
          highest = score * centrality;
          hottest = middle;
        }
      }
    }
  }
  return hottest;
}

/// Along each axis, the plane that halves the box's weight. Unlike a mean, it never falls in an empty plane.
Voxel weighted_median(const Image& image, const Box& box, float peak) {
  std::array<std::vector<double>, 3> profiles;
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    profiles[axis].resize(box[axis].size());
  }
  for_each_active(image, box, [&](const Voxel& voxel, float value) {
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      profiles[axis][voxel[axis] - box[axis].begin] += weight(value, peak);
    }
  });
  Voxel median{};
  for (std::size_t axis = 0; axis < box.size(); ++axis) {
    std::vector<double>& sums = profiles[axis];
    std::partial_sum(sums.begin(), sums.end(), sums.begin());
    median[axis] = box[axis].begin + (std::lower_bound(sums.begin(), sums.end(), sums.back() / 2) - sums.begin());
  }
  return median;
}

}  // namespace

Focus find_focus(const Image& image) {
  const Voxel size = sizes(image);
  const float peak = robust_peak(image, box_around({}, size, size));
  if (peak == 0) {
    return {.z = size[0] / 2, .y = size[1] / 2, .x = size[2] / 2};
  }
  Voxel cell_size{};
  Voxel reach{};
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    cell_size[axis] = divide_up(size[axis], cells_per_axis);
    reach[axis] = cell_size[axis] * 3 / 2;
  }
  // The hottest cell may be in an organ's wall. Each step moves towards its middle.
  constexpr int steps = 4;
  Voxel centre = hottest_cell(image, cell_size, peak);
  for (int step = 0; step < steps; ++step) {
    centre = weighted_median(image, box_around(centre, reach, size), peak);
  }
  return {.z = centre[0],
          .y = centre[1],
          .x = centre[2],
          .brightest = std::max(peak, robust_peak(image, box_around(centre, reach, size)))};
}

}  // namespace osem::preview
