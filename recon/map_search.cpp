#include "recon/map_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <utility>

#include <functional>
#include <numeric>
#include "projector/steps.hpp"
#include "recon/osem.hpp"

namespace osem {
namespace {

// Shares of the uniform level.
constexpr double least_start = 1e-2;  ///< A voxel at 0 has no gradient by its root, and one near 0 rises slowly.
constexpr double least_value = 1e-12;
constexpr double faint_value = 2;  ///< See RootGradient.

/// The distance left is taken to be at most this many times the last change.
constexpr double most_changes_left = 30;

double ratio(double part, double whole) { return part == 0 ? 0 : part / whole; }

/// The sum of squares, once neighbours that are not 0 have evened out their values. Each connected part keeps its
/// total.
double smoothed_squares(const Array& array) {
  constexpr int sweeps = 8;
  const auto [slices, ny, nx] = array.layout().shape();
  Buffer<float> values = array.read();
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (const auto& [stride, length] : {std::pair{Index{1}, nx}, {nx, ny}, {nx * ny, slices}}) {
      for (Index index = 0; index < std::ssize(values); ++index) {
        if (index / stride % length > 0 && values[index] != 0 && values[index - stride] != 0) {
          values[index] = values[index - stride] = std::midpoint(values[index], values[index - stride]);
        }
      }
    }
  }
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0, std::plus{}, std::multiplies<double>{});
}

}  // namespace

MapSearch::MapSearch(Operator& model, Terms terms, Array start)
    : model_(&model),
      terms_(std::move(terms)),
      kept_{std::move(start), make_image(), make_image(), make_image()},
      trial_{make_image(), make_image(), make_image(), make_image()},
      direction_(make_image()),
      step_(make_image()),
      marked_roots_(make_image()) {
  if (terms_.level == 0) {
    kept_.image.clear();
  }
  const auto least = static_cast<float>(least_start * terms_.level);
  model.workspace().run(model.image(), {TakeRoots{kept_.roots, kept_.image, terms_.sensitivity, least}});
  marked_roots_.add(kept_.roots);
}

bool MapSearch::has_ended() const { return is_stuck_ || distance_left_ <= map_tolerance; }

Array MapSearch::make_image() const { return {model_->workspace(), model_->image()}; }

double MapSearch::dot(const Array& left, const Array& right) const { return model_->workspace().dot(left, right); }

void MapSearch::combine(Array& to, double weight, const Array& left, double right_weight, const Array& right) const {
  model_->workspace().run(to.layout(),
                          {Combine{to, left, right, static_cast<float>(weight), static_cast<float>(right_weight)}});
}

void MapSearch::multiply(Array& to, double weight, const Array& left, const Array& right) const {
  model_->workspace().run(to.layout(), {Multiply{to, left, right, static_cast<float>(weight)}});
}

void MapSearch::apply(Index subset, std::span<const Measured> y) {
  Point& point = has_started_ ? trial_ : kept_;
  if (subset == 0) {
    point.gradient.clear();
  }
  model_->correct(subset, point.image, y, point.gradient);
  if (subset + 1 < model_->subsets()) {
    return;
  }
  find_gradient(point);
  if (std::exchange(has_started_, true)) {
    judge_trial();
  } else {
    find_direction();
  }
  while (!has_ended() && !place_trial()) {
    // Without a past, only rounding keeps the step from going downhill.
    if (past_.empty()) {
      is_stuck_ = true;
      distance_left_ = level_error();
    } else {
      past_.clear();
      find_direction();
    }
  }
}

void MapSearch::find_gradient(Point& point) const {
  Workspace& workspace = model_->workspace();
  const Layout& layout = model_->image();
  const PadImage copy{point.image, terms_.sensitivity, padded_grid(layout.shape()), terms_.padded.data<void>()};
  workspace.run(layout, {copy});
  const auto run = [&]<PriorKind Kind>() {
    workspace.run(layout, {RootGradient<Kind>{copy, point.roots, point.gradient, point.scaling, terms_.penalty,
                                              static_cast<float>(faint_value * terms_.level)}});
  };
  terms_.kind == PriorKind::rdp ? run.operator()<PriorKind::rdp>() : run.operator()<PriorKind::quadratic>();
}

void MapSearch::judge_trial() {
  // On a parabola, a step that ends with the slope that it began with, reversed, gains nothing.
  constexpr double most_reversal = 0.8;
  constexpr double least_shortening = 0.1;
  constexpr double least_curvature = 1e-3;
  const double end_slope = dot(trial_.gradient, step_);
  const double curvature = end_slope - slope_;
  if (!std::isfinite(end_slope) || end_slope > -most_reversal * slope_) {
    length_ *= std::isfinite(end_slope) ? std::max(least_shortening, -slope_ / curvature) : least_shortening;
    return;
  }
  if (curvature > -least_curvature * slope_) {
    remember(curvature);
  }
  std::swap(kept_, trial_);
  ++steps_;
  estimate_distance();
  if (!has_ended()) {
    find_direction();
  }
}

void MapSearch::remember(double curvature) {
  if (std::ssize(past_) == memory) {
    past_.pop_front();
  }
  PastStep& last = past_.emplace_back(PastStep{std::exchange(step_, make_image()), make_image(), curvature});
  combine(last.gradient_change, 1, trial_.gradient, -1, kept_.gradient);
}

/// The two loops of L-BFGS, about the preconditioner as scaled to the last step's curvature.
void MapSearch::find_direction() {
  double scale = 1;
  if (!past_.empty()) {
    const PastStep& last = past_.back();
    multiply(direction_, 1, kept_.scaling, last.gradient_change);
    scale = last.curvature / dot(direction_, last.gradient_change);
  }
  std::array<double, memory> shares{};
  const Array* rest = &kept_.gradient;
  for (std::size_t index = past_.size(); index-- > 0;) {
    shares[index] = dot(past_[index].step, *rest) / past_[index].curvature;
    combine(direction_, 1, *rest, -shares[index], past_[index].gradient_change);
    rest = &direction_;
  }
  multiply(direction_, scale, kept_.scaling, *rest);
  for (std::size_t index = 0; index < past_.size(); ++index) {
    const PastStep& own = past_[index];
    combine(direction_, 1, direction_, shares[index] - dot(own.gradient_change, direction_) / own.curvature, own.step);
  }
  length_ = 1;
}

bool MapSearch::place_trial() {
  const auto least_root = static_cast<float>(std::sqrt(least_value * terms_.level));
  model_->workspace().run(model_->image(), {MoveRoots{kept_.roots, direction_, trial_.roots, trial_.image, step_,
                                                      static_cast<float>(length_), least_root}});
  slope_ = dot(kept_.gradient, step_);
  if (!std::isfinite(slope_) && past_.empty()) {
    throw std::overflow_error("the gradient overflowed float32: scale the counts or the tables nearer to 1");
  }
  return std::isfinite(slope_) && slope_ < 0;
}

/// In relative L2: of the image, or if that is more, of its roots, in which a hot spot cannot hide the rest.
double MapSearch::change_since_mark() {
  Array change = make_image();
  combine(change, 1, kept_.roots, -1, marked_roots_);
  const double of_roots = ratio(dot(change, change), dot(kept_.roots, kept_.roots));
  multiply(change, 1, marked_roots_, marked_roots_);
  combine(change, 1, kept_.image, -1, change);
  return std::sqrt(std::max(of_roots, ratio(dot(change, change), dot(kept_.image, kept_.image))));
}

/// A very strong prior makes every step tiny, even if the whole image is too bright, or a part that a mask cuts off.
/// The first shows in the slope along the image itself, over its counts, and the second in the gradient's size. An
/// additive term flattens that slope, down to the image's share of all the counts.
double MapSearch::level_error() const {
  constexpr double least_share = 0.03;  // Below it, the slope's rounding would count as an error.
  const double own_counts = dot(kept_.image, terms_.sensitivity);
  const double share = ratio(own_counts, terms_.counts);
  if (share <= 2 * least_value) {
    return 0;  // The optimum is no activity at all.
  }
  const double slope = std::abs(dot(kept_.roots, kept_.gradient)) / 2;
  // Where rounding has stopped the search, the prior's gradient is its noise, which cancels among neighbours.
  const double squares = is_stuck_ ? smoothed_squares(kept_.gradient) : dot(kept_.gradient, kept_.gradient);
  const double size = std::sqrt(squares * dot(kept_.roots, kept_.roots)) / 2;
  constexpr double size_share = 1.0 / 3;  // The prior's part of it overstates small errors.
  return std::min(1.0, std::max(slope / std::clamp(share, least_share, 1.0), size_share * size) / own_counts);
}

/// Single steps say little, so it takes the changes over spans that grow with the run. If they go on shrinking as they
/// just did, those to come are a geometric series.
void MapSearch::estimate_distance() {
  constexpr Index shortest_span = 5;
  if (steps_ - marked_step_ < std::max(shortest_span, marked_step_ / 4)) {
    return;
  }
  const double change = change_since_mark();
  const double changes_left = change < last_change_ ? change / (last_change_ - change) : most_changes_left;
  distance_left_ = std::min(1.0, std::max(change * std::clamp(changes_left, 1.0, most_changes_left), level_error()));
  last_change_ = change;
  marked_step_ = steps_;
  combine(marked_roots_, 1, kept_.roots, 0, kept_.roots);
}

}  // namespace osem
