// One photopeak of one bed, with its model: all that gives a Scan for any of its rows.
#pragma once

#include "projector/combined.hpp"
#include "recon/model/corrections.hpp"
#include "recon/model/scatter_input.hpp"

namespace osem {

struct Peak {
  Measurement scan;
  Scanner scanner;
  Subsets subsets;
  Corrections corrections;  ///< Their slices are the rows that are solved for.
  ScatterInput scatter;
  Index bed = 0;
  Index number = 0;  ///< Among its bed's photopeaks.
  std::optional<Cut> cut{};

  [[nodiscard]] const Tables& tables() const { return scanner.stored.tables; }
  /// Those that go with some of the image's slices.
  [[nodiscard]] Range rows(Range slices) const { return cut ? corrections.slices : slices; }

  /// One time slot's counts, with the corrections.
  [[nodiscard]] Scan load(Index time_slot, Range own_rows) const;
  /// What a bootstrap of all its rows needs besides.
  [[nodiscard]] ScanDraws draws(Index time_slot, Index beds) const;
};

}  // namespace osem
