// Where a volume is taken to lie on other voxels, by what the two know of their place.
#pragma once

#include "data/placement.hpp"
#include "data/support/file_error.hpp"

namespace osem {

struct TargetVoxels {
  ImageShape shape;
  Placement placement;
  /// The gantry's axes, if the scan's file gave its views in them and the patient did not lie supine and head first.
  std::optional<Directions> gantry{};
};

/// Such as "64 x 64 x 32 voxels of 4 x 4 x 4 mm".
std::string describe_voxels(const ImageShape& shape, const std::optional<Placement>& placement = {});
/// Files round their positions and sizes, so two placements are one within a thousandth of a voxel.
bool coincide(const Placement& first, const Placement& second);

/// In the target's coordinates. `is_shifted` says that the user has aligned the two. The volume's own findings, and
/// those on what had to be assumed, go to `checks`.
Placement placement_on(const TargetVoxels& target, const FilePath& file, const Volume& volume, bool is_shifted,
                       const Checks& checks);

}  // namespace osem
