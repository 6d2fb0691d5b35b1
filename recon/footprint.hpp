// How much memory a reconstruction with tables takes, before any is allocated.
#pragma once

#include "projector/table_model.hpp"

namespace osem {

/// What the scans have, and what is done with them.
struct ScanParts {
  ScanFactors factors{};
  bool additive = false;
  bool projects = false;  ///< For a likelihood or a fit.
  bool penalty = false;   ///< OSL with a prior, BSREM or MAP.
  bool search = false;    ///< MAP, which has a penalty too.
  bool bootstrap = false;
  Index scatter_windows = 0;  ///< In a bootstrap: the most that one scan has.
  Index window_margin = 0;    ///< How many rows their smoothing reaches.
};

/// Bytes.
struct Footprint {
  Index host = 0;
  Index device = 0;
};

/// An upper bound on what the model's workspace holds, for scans of these rows.
Footprint workspace_bytes(const TableModel& model, std::span<const Index> rows, const ScanParts& parts);

}  // namespace osem
