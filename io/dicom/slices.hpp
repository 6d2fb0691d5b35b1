// The frames of a series, put in order and placed in the patient.
#pragma once

#include "data/volume.hpp"
#include "io/dicom/scale.hpp"
#include "io/dicom/series.hpp"
#include "io/dicom/slice_spacing.hpp"

namespace osem::dicom {

struct Slice {
  std::size_t file = 0;
  Index frame = 0;
  Scale scale{};
};

struct SliceStack {
  ImageShape shape{};
  std::vector<Slice> slices{};  ///< As they are stored.
  std::vector<Blend> blends{};  ///< If those are not evenly spaced, how each slice of the shape is made from them.
  std::vector<Finding> findings{};
  std::optional<Placement> placement{};
};

/// An NM file keeps the order of its Slice Vector; other slices are sorted along their normal. A tilted gantry gives
/// a sheared placement. Throws InputError unless the slices are alike, parallel and on one line.
SliceStack stack_slices(const std::vector<SeriesFile>& files);

}  // namespace osem::dicom
