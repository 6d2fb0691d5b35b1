// How the detectors of an NM file lie: which way their rows and columns run, and where the axis of rotation is.
#pragma once

#include "data/contents.hpp"
#include "io/dicom/frame_order.hpp"

namespace osem::dicom {

/// How a frame is reversed to follow osem's convention and the first head's rows.
struct Flips {
  bool bins = false;
  bool rows = false;
};

/// Returns one for each view, and fills the header's axis, centre and collimator. The header must have its sizes and
/// orbit.
std::vector<Flips> read_heads(const Item& root, const FrameOrder& order, ScanHeader& header);

}  // namespace osem::dicom
