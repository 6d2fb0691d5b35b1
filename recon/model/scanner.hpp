// The tables that a command works with: read from a file, or built from a scan's geometry.
#pragma once

#include "data/support/recent.hpp"
#include "recon/model/measurement.hpp"
#include "recon/model/patient_grid.hpp"
#include "recon/model/recon_options.hpp"

namespace osem {

struct Scanner {
  StoredTables stored;
  FilePath file;  ///< The file that the tables came from, or were built for.
  bool built = false;
  ScanGeometry geometry;  ///< The scan's, with the overrides.
  PatientGrid grid;       ///< With a slice for each of the scan's rows.
  Attributes settings;    ///< To record in an output.
};

/// What an image suggests for the grid. The options, and tables that have a shape, come first.
struct GridDefaults {
  std::optional<GridSize> size{};
  VoxelSpacing spacing{};
  std::optional<Index> slices{};
};

/// Tables that have been read or built, by all that decided them. The files must not change meanwhile.
using TableCache = Recent<std::pair<std::string, StoredTables>>;

/// The photopeak's tables; else those in the scan's own file, unless the study asks for geometry; else built ones.
/// A scan with no source needs the first. Of the grid it takes what lies within a slice.
Scanner load_scanner(const Measurement& scan, const GridOptions& options, const GridDefaults& grid = {},
                     TableCache* cache = nullptr);

Scanner build_scanner(const Measurement& scan, const GridOptions& options, const GridDefaults& grid = {},
                      TableCache* cache = nullptr);

/// The slices to compute so that the `wanted` ones are right: all of them, if the tables or a prior couple them.
Range slices_to_compute(const Scanner& scanner, Range wanted, const Checks& checks, bool has_prior = false);

}  // namespace osem
