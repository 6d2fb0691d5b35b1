// A label volume, read and brought onto the image's grid.
#pragma once

#include <span>

#include "data/regions.hpp"
#include "recon/model/measurement.hpp"
#include "recon/model/patient_grid.hpp"

namespace osem {

/// The regions within these slices of the grid. `measured` has the runs of them, counted from their first, that face
/// active rows. Warns of each label that is lost, cut off or partly unmeasured; throws InputError if all are lost.
Regions load_regions(const VolumeInput& input, const PatientGrid& grid, Range slices, std::span<const Range> measured,
                     const Measurement& scan);

}  // namespace osem
