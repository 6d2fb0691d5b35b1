// The image's own grid, and where each bed's rows lie in it.
#pragma once

#include "projector/combined.hpp"
#include "recon/model/patient_grid.hpp"
#include "recon/model/recon_options.hpp"

namespace osem {

struct BedRows {
  std::string name;  ///< For messages.
  PatientGrid grid;  ///< With a slice for each of its rows.
  Range solved;      ///< They may reach past the detector's ends.
  Range active;
};

struct VolumeGrid {
  PatientGrid grid;
  Range solved;                 ///< They hold the grid, and every bed's solved rows.
  std::vector<Cut> cuts;        ///< From those slices to each bed's solved rows; none if the two are the same.
  std::vector<Range> measured;  ///< The runs of slices, in the grid or past it, that face an active row.
};

/// The grid has the axes and slice direction of the bed nearest the head, and unless the options say otherwise, its
/// voxels, continued to hold every bed. Throws InputError, naming the beds, if they are not of one couch and protocol.
VolumeGrid plan_volume(std::span<const BedRows> beds, const GridOptions& options, const Checks& checks);

/// A cut's voxels, with the whole's indices in place of mm.
Placement placement_of(const Cut& cut);

}  // namespace osem
