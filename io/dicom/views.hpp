// The steps that fill the header of an NM file's projections: where each view was taken, and when.
#pragma once

#include "data/contents.hpp"
#include "io/dicom/frame_order.hpp"

namespace osem::dicom {

/// Fills the header's angles and radii. What the file does not give for every view stays empty.
/// Throws InputError if the rotations are at different bed positions.
void read_orbit(const Item& root, const FrameOrder& order, ScanHeader& header);

/// The angle at which the detector's columns would run as its Image Orientation says, if that is in the axial plane.
std::optional<double> oriented_angle_deg(const Item& detector);

/// How a frame is reversed to follow osem's convention and the first head's rows.
struct Flips {
  bool bins = false;
  bool rows = false;
};

/// Returns one for each view, and fills the header's axis, centre and collimator. The header must have its sizes and
/// orbit.
std::vector<Flips> read_heads(const Item& root, const FrameOrder& order, ScanHeader& header);

/// A head's first frame.
struct FirstFrame {
  std::vector<double> position_mm;  ///< Its Image Position, or empty.
  Index view;
  bool is_mirrored;
};

/// Fills the header's first row and directions. The header must have its sizes and orbit.
void read_axis_position(const Item& root, const std::vector<FirstFrame>& frames, ScanHeader& header);

/// Heads count at the same time, and views and rotations follow each other with no pause.
/// What the file does not give for every view stays empty.
void read_view_times(const Item& root, const FrameOrder& order, ScanHeader& header);

}  // namespace osem::dicom
