// Tables from a parallel-hole geometry.
#pragma once

#include <optional>

#include "data/physics/response.hpp"
#include "data/tables.hpp"

namespace osem {

struct SystemGeometry {
  ScanGeometry scan;
  Index bins = 0;
  Grid grid;
  std::optional<Response> response{};  ///< Without one, a voxel projects as its own footprint.
  bool axial = false;  ///< Whether the response also spreads over detector rows, of the scan's `slice_size_mm`.
};

/// Throws InputError, naming the flag that would supply it, if something that the tables need is missing or invalid.
Tables build_tables(const SystemGeometry& system);

}  // namespace osem
