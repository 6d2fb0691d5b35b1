// What tells the algorithms apart: the image that they start from, and what they do with a subset's correction.
#pragma once

#include "projector/penalty.hpp"
#include "recon/map_search.hpp"
#include "recon/osem.hpp"

namespace osem {

class Updates {
 public:
  /// Makes the first image of a batch, and all else that the algorithm needs. `scratch` has the size of that image.
  Updates(Operator& model, std::span<const ScanSpans> scans, const OsemOptions& options, Range batch,
          std::span<float> scratch);

  [[nodiscard]] const Array& image() const { return search_ ? search_->image() : image_; }
  /// Only for MAP.
  [[nodiscard]] const std::optional<MapSearch>& search() const { return search_; }

  /// Iterations count from 0.
  void apply(Index iteration, Index subset, std::span<const Measured> y);

  /// The slices in which OSL's denominator has been held.
  [[nodiscard]] std::vector<Index> held_slices() const;

 private:
  struct Penalised {
    PriorKind kind;
    Penalty penalty;
    double relaxation;
    Array mean_sensitivity;     ///< Over the subsets; 0 where a voxel keeps its value and has no part in the prior.
    Array padded;               ///< See PaddedGrid.
    std::optional<Array> held;  ///< Only for OSL.
  };

  void apply_penalised(Penalised& own, Index subset, std::span<const Measured> y);

  Operator* model_;
  Array image_;
  std::optional<Penalised> penalised_;
  std::optional<MapSearch> search_;  ///< It takes over those two.
};

}  // namespace osem
