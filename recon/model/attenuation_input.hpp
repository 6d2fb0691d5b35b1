// From `mu` or `ct` to a map of attenuation on the grid.
#pragma once

#include "recon/model/measurement.hpp"
#include "recon/model/patient_grid.hpp"

namespace osem {

/// A map in 1/cm on its own voxels, which serves every bed.
struct MuSource {
  std::string name;
  Volume volume;
  std::optional<double> round_field;  ///< The radius, in voxels, of a CT's field.
  double tissue_mu;                   ///< Above lung's, and below fat's.
  Attributes settings;                ///< To record in an output.
};

/// Nothing if the scan has no map. Its units go to the scan's checks.
std::optional<MuSource> read_mu(const Measurement& scan, const PatientGrid& grid);

/// The map on these slices of the grid; past its ends, its nearest slice is repeated. Its patient, its coverage of the
/// slices that face `active_rows` and the orbit around it go to the scan's checks.
Image load_mu(const MuSource& source, const Measurement& scan, const PatientGrid& grid, Range slices, Range active_rows,
              const ScanGeometry& geometry);

/// Checks that the scan's counts in `active_rows` come from within the map's body. The map's first slice faces
/// `first_row`, which may be negative. Only for measured counts, which a projection does not have.
void check_map_holds_counts(const Measurement& scan, Range active_rows, const Image& mu, Index first_row,
                            double voxel_size_mm, const ScanGeometry& geometry);

}  // namespace osem
