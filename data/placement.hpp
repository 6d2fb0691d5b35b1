// Placements as files give them: in any order of axes, or as voxel sizes alone.
#pragma once

#include "data/contents.hpp"
#include "data/volume_view.hpp"

namespace osem {

/// A 4 x 4 matrix in C order, from a voxel's (ix, iy, iz, 1) to the patient's mm.
std::array<double, 16> affine_of(const Placement& placement);
/// From its first three rows. The placement knows nothing but its numbers.
Placement from_affine(std::span<const double> affine);

Point volume_centre(const ImageShape& shape, const Placement& placement);
Placement centred_on(Placement placement, const ImageShape& shape, const Point& centre);
/// Whether it says which way its slices run. Rising ones are never a default.
bool knows_direction(const Placement& placement);

Directions directions_of(const Placement& placement);
/// Those of a camera's axes, or their opposites, that are nearest to the patient's x, y and z.
Directions upright_directions(const Directions& camera);

/// The length of a step along each axis.
Point voxel_sizes_mm(const Placement& placement);
/// Voxels that are not square have no one size.
VoxelSpacing spacing_of(const Placement& placement);

/// For a file that gives only voxel sizes: osem's own axes, with z falling, about a centre that is no true position.
Placement centred_placement(const ImageShape& shape, const Point& voxel_sizes_mm);
/// An unknown size is taken to equal the other, or else to be 1 mm.
Placement centred_placement(const ImageShape& shape, const VoxelSpacing& spacing);

/// For a format that needs a placement. The settings may give the voxels' size.
Placement placement_or_centred(const VolumeView& volume, const Attributes& settings);

/// Whether x runs most nearly to the patient's left, and y to the back.
/// Throws InputError if a number is not finite, or the steps do not span a volume.
bool is_upright(const Placement& placement);
/// Swaps and reverses axes until that is so. Every voxel keeps its value and its place in the patient.
Volume upright(Volume volume);
/// The placement of the same voxels, stored backwards along one axis that has `size` of them.
Placement reversed(Placement placement, std::size_t axis, Index size);
/// The same voxels, with the last slice first.
Volume with_slices_reversed(Volume volume);

}  // namespace osem
