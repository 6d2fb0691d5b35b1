// From `mu` or `ct` to a map of attenuation on the grid.
#pragma once

#include "recon/model/measurement.hpp"
#include "recon/model/patient_grid.hpp"

namespace osem {

struct MuMap {
  Image mu_per_cm;
  Attributes settings;  ///< To record in an output.
};

/// The map on these slices of the grid; past its ends, its nearest slice is repeated. Its units, its patient, its
/// coverage of the slices that face `active_rows` and the orbit around it go to the scan's checks.
MuMap load_mu(const Measurement& scan, const PatientGrid& grid, Range slices, Range active_rows,
              const ScanGeometry& geometry);

/// Checks that the scan's counts in `active_rows` come from within the map's body. The map's first slice faces
/// `first_row`, which may be negative. Only for measured counts, which a projection does not have.
void check_map_holds_counts(const Measurement& scan, Range active_rows, const Image& mu, Index first_row,
                            double voxel_size_mm, const ScanGeometry& geometry);

}  // namespace osem
