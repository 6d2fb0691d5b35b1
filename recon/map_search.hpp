// The search for the image x >= 0 that minimises beta R(x) - log-likelihood, by L-BFGS (Nocedal, Math. Comp. 35, 1980)
// in the roots u = sqrt(x). There the bound is gone, and the Poisson curvature is about the same at every activity.
//
// A pass over the data gives the gradient at a trial image. The trial is kept unless the slope along the step shows
// that it overshot. The objective itself is never summed: near the optimum, float32 could not tell its values apart.
#pragma once

#include <deque>

#include "projector/operator.hpp"
#include "projector/penalty.hpp"

namespace osem {

class MapSearch {
 public:
  /// How many steps it remembers.
  static constexpr Index memory = 5;
  /// The most images that it holds besides its Terms: two points, those steps, and four more.
  static constexpr Index images = 2 * (4 + memory) + 4;

  /// The objective's parts, for all the subsets together.
  struct Terms {
    PriorKind kind;
    Penalty penalty;
    Array sensitivity;  ///< 0 outside the support.
    Array padded;       ///< See PaddedGrid.
    double counts;      ///< In the live bins.
    double level;       ///< Of the uniform image that fits them.
  };

  /// The model must outlive it.
  MapSearch(Operator& model, Terms terms, Array start);

  /// The last trial that was kept.
  [[nodiscard]] const Array& image() const { return kept_.image; }
  /// An estimate of that image's distance from the optimum, in relative L2. It starts at 1.
  [[nodiscard]] double distance_left() const { return distance_left_; }
  /// Whether that is within `map_tolerance`, or rounding leaves no step to take.
  [[nodiscard]] bool has_ended() const;

  /// Each subset in order makes a pass. Throws std::overflow_error if the gradient does not fit float32.
  void apply(Index subset, std::span<const Measured> y);

 private:
  struct Point {
    Array image;
    Array roots;
    Array gradient;  ///< By the roots. Until a pass ends, the sum of its corrections.
    Array scaling;   ///< The preconditioner.
  };

  struct PastStep {
    Array step;
    Array gradient_change;
    double curvature;  ///< The product of those two.
  };

  [[nodiscard]] Array make_image() const;
  [[nodiscard]] double dot(const Array& left, const Array& right) const;
  void combine(Array& to, double weight, const Array& left, double right_weight, const Array& right) const;
  void multiply(Array& to, double weight, const Array& left, const Array& right) const;

  void find_gradient(Point& point) const;
  void judge_trial();
  void remember(double curvature);
  void find_direction();
  /// Returns whether the trial lies downhill.
  bool place_trial();
  [[nodiscard]] double change_since_mark();
  [[nodiscard]] double level_error() const;
  void estimate_distance();

  Operator* model_;
  Terms terms_;
  Point kept_;
  Point trial_;
  Array direction_;  ///< Uphill.
  Array step_;       ///< From the kept roots to the trial's.
  double length_ = 1;
  double slope_ = 0;  ///< Along the step, at its start.
  std::deque<PastStep> past_;
  bool has_started_ = false;
  bool is_stuck_ = false;

  Index steps_ = 0;
  Array marked_roots_;
  Index marked_step_ = 0;
  double last_change_ = 0;
  double distance_left_ = 1;
};

}  // namespace osem
