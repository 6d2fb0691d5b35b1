// When each view of an NM file started, and for how long each of its time slots counted.
#pragma once

#include "data/contents.hpp"
#include "io/dicom/frame_order.hpp"

namespace osem::dicom {

/// Heads count at the same time, and views and rotations follow each other with no pause.
/// What the file does not give for every view stays empty.
void read_view_times(const Item& root, const FrameOrder& order, ScanHeader& header);

}  // namespace osem::dicom
