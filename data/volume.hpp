// An image with its place in the patient.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "data/checks.hpp"
#include "data/exam.hpp"
#include "data/image.hpp"
#include "data/support/points.hpp"

namespace osem {

/// The centre of voxel (ix, iy, iz) is at origin + ix * steps[0] + iy * steps[1] + iz * steps[2].
struct Placement {
  Point origin_mm{};
  std::array<Point, 3> steps_mm{};
  /// False if the file gave only voxel sizes, or only directions: the origin is then not to be trusted.
  bool has_position = false;
  /// Without a position: the origin's x and y are still known, as measured from the scanner's axis of rotation.
  bool from_axis = false;
  /// Without a position: the file says whether its slices run to the head or to the feet.
  bool has_direction = false;
};

enum class Units { unknown, counts, becquerel_per_ml, hounsfield, per_cm };

struct Volume {
  Image image;
  std::optional<Placement> placement{};
  Units units = Units::unknown;
  Exam exam{};
  std::vector<Finding> findings{};  ///< Its reader's.
};

}  // namespace osem
