// Where the axis of rotation is in the patient. Makers mean different points by a detector's Image Position.
#pragma once

#include <vector>

#include "data/contents.hpp"
#include "io/dicom/item.hpp"

namespace osem::dicom {

/// A head's first frame.
struct FirstFrame {
  std::vector<double> position_mm;  ///< Its Image Position, or empty.
  Index view;
  bool is_mirrored;
};

/// Fills the header's first row and directions. The header must have its sizes and orbit.
void read_axis_position(const Item& root, const std::vector<FirstFrame>& frames, ScanHeader& header);

}  // namespace osem::dicom
