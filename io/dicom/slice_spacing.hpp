// Evenly spaced slices from those of a series whose pitch changes, or whose acquisitions overlap.
#pragma once

#include <span>
#include <vector>

#include "data/checks.hpp"
#include "data/image.hpp"

namespace osem::dicom {

/// A new slice: this share of the way from one stored slice to the next.
struct Blend {
  Index slice = 0;
  float share = 0;
};

struct EvenSlices {
  double step_mm = 0;
  std::vector<Blend> blends{};  ///< None if the stored slices are evenly spaced.
};

/// The offsets rise from 0, and there are at least two. The new slices span the same length, at about the least gap.
/// Throws InputError if most positions are repeated, or if the slices are uneven and must not be blended.
EvenSlices even_slices(std::span<const double> offsets_mm, bool may_blend, std::vector<Finding>& findings);

Image blended(const Image& stored, std::span<const Blend> blends);

}  // namespace osem::dicom
