// How much of each voxel of an image each label of a segmentation covers. The two grids may differ in any way.
#pragma once

#include <vector>

#include "data/volume.hpp"

namespace osem {

/// Floats hold every whole number up to the first exactly.
inline constexpr Index highest_label = Index{1} << 24;
inline constexpr Index most_labels = 10000;

/// Removes the error that a file's scale factor leaves on whole numbers.
/// Throws InputError, naming the voxel, if a value is negative, too high or not whole, or if none is above 0.
void round_labels(Image& labels);

struct VoxelShare {
  Index voxel = 0;  ///< An offset into the image's values.
  float share = 0;
};

struct LabelShares {
  Index label = 0;
  double outside = 0;                ///< Its volume beyond the image, in the image's voxels.
  std::vector<VoxelShare> voxels{};  ///< By rising offset.

  /// Its volume within the image, in the same unit.
  [[nodiscard]] double inside() const;
};

/// By rising label, for labels that have been rounded. The shares are exact if the grids' axes are parallel, and each
/// label keeps its volume in any case. Throws InputError past most_labels, and as resample does.
std::vector<LabelShares> share_labels(const Image& labels, const Placement& from, const ImageShape& shape,
                                      const Placement& to);

}  // namespace osem
