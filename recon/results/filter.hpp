// Gaussian smoothing of an image, along each axis in turn.
//
// The weights are a Gaussian sampled at the voxels' centres out to 4 sigma, and sum to 1. The image is mirrored at its
// faces. That makes the filter a symmetric matrix whose rows sum to 1: it keeps both a uniform image and any total.
#pragma once

#include <optional>
#include <span>

#include "data/image.hpp"

namespace osem {

/// How many voxels of this size the filter reads on each side.
Index filter_reach(double fwhm_mm, double size_mm);

class GaussianFilter {
 public:
  /// Throws InputError if the width is negative, or a size that images of this shape need is unknown.
  GaussianFilter(double fwhm_mm, const ImageShape& shape, std::optional<double> voxel_size_mm,
                 std::optional<double> slice_size_mm);

  /// Each run of slices is filtered as if it were the whole image, and other slices stay as they are. So the zeros of
  /// unmeasured slices dim nothing. The thread count changes no bit.
  void apply(Image& image, std::span<const Range> runs) const;

 private:
  // In voxels.
  double sigma_in_slice_ = 0;
  double sigma_across_slices_ = 0;
};

}  // namespace osem
