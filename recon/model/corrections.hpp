// The model's factors that belong to one scan and not to the scanner: attenuation, dead rows and unequal view times.
#pragma once

#include <memory>

#include "recon/model/attenuation_input.hpp"
#include "recon/model/scanner.hpp"

namespace osem {

struct Corrections {
  Range slices;  ///< Of the grid, that they are for. They may reach past its ends.
  Range active_rows;
  Index views = 0;
  Index bins = 0;
  std::vector<double> view_normalization{};  ///< [time slots, views], with 0 for a dead view; or empty.
  std::optional<Image> mu_per_cm{};
  double voxel_size_mm = 0;
  ScanGeometry geometry{};
  std::shared_ptr<const Projector> lines{};  ///< For PET, whose attenuation belongs to the bin: sums mu along lines.
  Attributes settings{};                     ///< To record in an output.

  /// Whether `apply` gives a slice normalization, which it then does for every piece.
  [[nodiscard]] bool normalises() const;
  /// Whether it gives an attenuation map.
  [[nodiscard]] bool attenuates_voxels() const { return mu_per_cm && !lines; }

  /// Gives these to the arrays of a piece of the slices.
  void apply(ScanArrays& arrays, Range piece, Index time_slot = 0) const;
  void apply(ScanArrays& arrays) const { apply(arrays, slices); }

  /// Takes the views' times, and makes these views dead. `gain` is what the scan counts for a unit of the image.
  void weigh_views(std::vector<double> normalization, std::span<const Index> dead_views, Index time_slots, double gain);
};

/// For these slices of the scanner's grid.
Corrections load_corrections(const Measurement& scan, const Scanner& scanner, const std::optional<MuSource>& mu,
                             Range slices, Range active_rows);

/// The same for plain projection, with the views' times. Rows are dead only if that is asked for.
Corrections projection_corrections(const Measurement& scan, const Scanner& scanner, Range slices);

}  // namespace osem
