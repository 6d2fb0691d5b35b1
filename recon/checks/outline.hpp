// Matching two views by their edges. Attenuation changes how bright a feature is from view to view, but not where it
// is, so what is matched is the slope of the square root of the smoothed counts, whose noise is the same everywhere.
#pragma once

#include <span>
#include <vector>

#include "data/support/index.hpp"

namespace osem {

/// The edges of one or more lines of counts, scaled so that their squares sum to 1. Mere noise has none.
class Outline {
 public:
  /// `counts` is [lines, length].
  Outline(std::span<const double> counts, Index lines);

  [[nodiscard]] Outline mirrored() const;

 private:
  friend class Match;

  Index lines_;
  std::vector<float> slopes_;  ///< [length - 2, lines]
};

/// How well pairs of outlines agree at each shift, where they overlap: 2 sum(a b) / sum(a^2 + b^2), which is at most 1.
class Match {
 public:
  /// For shifts of up to `reach` either way.
  explicit Match(Index reach) : reach_(reach), products_(2 * reach + 1), squares_(products_.size()) {}
  /// A shift is positive if the features of `moved` are further along than those of `fixed`.
  Match(const Outline& moved, const Outline& fixed, Index reach);

  void add(const Match& other);

  struct Peak {
    double shift = 0;
    double agreement = 0;
  };
  /// To a fraction of a step. Its agreement is 0 if the best shift is at the end of the reach.
  [[nodiscard]] Peak best() const;
  [[nodiscard]] double agreement(Index shift) const;

 private:
  Index reach_;
  std::vector<double> products_;
  std::vector<double> squares_;
};

}  // namespace osem
