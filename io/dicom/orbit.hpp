// The angle and radius of each view of an NM file.
#pragma once

#include "data/contents.hpp"
#include "io/dicom/frame_order.hpp"

namespace osem::dicom {

/// Fills the header's angles and radii. What the file does not give for every view stays empty.
/// Throws InputError if the rotations are at different bed positions.
void read_orbit(const Item& root, const FrameOrder& order, ScanHeader& header);

/// The angle at which the detector's columns would run as its Image Orientation says, if that is in the axial plane.
std::optional<double> oriented_angle_deg(const Item& detector);

}  // namespace osem::dicom
