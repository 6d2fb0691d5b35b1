// A volume to write, whose image someone else owns.
#pragma once

#include "data/volume.hpp"

namespace osem {

/// All of a volume but its voxels.
struct VolumeLabel {
  std::optional<Placement> placement{};
  Units units = Units::unknown;
  Exam exam{};
};

struct VolumeView {
  const Image& image;
  std::optional<Placement> placement{};
  Units units = Units::unknown;
  Exam exam{};
  const Image* deviation = nullptr;  ///< Each voxel's standard deviation. Only HDF5 holds it.
};

}  // namespace osem
