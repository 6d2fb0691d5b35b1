// The tables that a command works with: read from a file, or built from a scan's geometry.
#pragma once

#include "tools/model/measurement.hpp"
#include "tools/model/patient_grid.hpp"
#include "tools/running/recent.hpp"

namespace osem {

struct System {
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

/// The options' tables; else those in the scan's own file, unless an option asks for geometry; else built ones.
/// With no scan, the options must name tables.
System load_system(const SystemOptions& options, const std::optional<Measurement>& scan, const GridDefaults& grid = {},
                   TableCache* cache = nullptr);

/// The same with no scan, for tables that may be in memory.
System load_system_alone(const SystemOptions& options, const Inputs& inputs, const GridDefaults& grid);

System build_system(const SystemOptions& options, const Measurement& scan, const GridDefaults& grid = {},
                    TableCache* cache = nullptr);

/// The slices to compute so that the `wanted` ones are right: all of them, if the tables or a prior couple them.
Range slices_to_compute(const System& system, Range wanted, bool has_prior = false);

}  // namespace osem
