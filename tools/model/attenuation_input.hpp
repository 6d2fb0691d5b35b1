// From --mu or --ct to a map of attenuation on the grid.
#pragma once

#include "tools/model/patient_grid.hpp"
#include "tools/model/scan_source.hpp"

namespace osem {

struct MuMap {
  Image mu_per_cm;
  Attributes settings;  ///< To record in an output.
};

/// The map on these slices of the grid. It warns if the volume ends within the body, in the slices that face
/// `active_rows`. Throws InputError, naming the file, if its values are not in the flag's unit.
MuMap load_mu(const AttenuationOptions& options, const ScanSource& scan, const PatientGrid& grid, Range slices,
              Range active_rows, const ScanGeometry& geometry = {});

}  // namespace osem
