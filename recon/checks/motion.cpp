#include "recon/checks/motion.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "data/support/statistics.hpp"
#include "recon/checks/outline.hpp"

namespace osem {
namespace {

constexpr Index least_rows = 8;
/// Below this, two views' outlines are too noisy or too unlike to show a shift.
constexpr double telling_agreement = 0.8;
/// So many views are summed where one would be needlessly noisy.
constexpr Index summed_views = 3;

std::vector<double> counts_along(const CountSurvey& survey, const ViewRing& ring, Range places, Range rows) {
  std::vector<double> sums(rows.size());
  for (Index place = places.begin; place < places.end; ++place) {
    std::ranges::transform(sums, survey.view_along(ring.view(place), rows), sums.begin(), std::plus{});
  }
  return sums;
}

/// Whether two profiles differ in shape by far more than counting noise. The outline of a flat one is all noise.
bool differ_beyond_noise(std::span<const double> one, std::span<const double> other, double event) {
  const double ratio = std::reduce(one.begin(), one.end()) / std::reduce(other.begin(), other.end());
  double chi_square = 0;
  for (std::size_t row = 0; row < one.size(); ++row) {
    if (const double variance = event * ratio * (one[row] + other[row]); variance > 0) {
      chi_square += std::pow(one[row] - ratio * other[row], 2) / variance;
    }
  }
  const auto rows = static_cast<double>(one.size());
  return chi_square > rows + 10 * std::sqrt(2 * rows);
}

Outline outline_along(const CountSurvey& survey, const ViewRing& ring, Range places, Range rows) {
  std::vector<double> sums = counts_along(survey, ring, places, rows);
  constexpr double telling_events = 100;
  if (std::reduce(sums.begin(), sums.end()) < telling_events * survey.quantum) {
    std::ranges::fill(sums, 0);
  }
  return {sums, 1};
}

/// Compares so many views on each side of a join.
std::optional<Finding> find_upside_down(const CountSurvey& survey, const ViewRing& ring, Index join, Index views,
                                        Range active) {
  const Index margin = std::max(active.begin, survey.shape.slices - active.end);
  const Range rows{margin, survey.shape.slices - margin};
  if (rows.size() < least_rows || !ring.is_unbroken(join + 1 - views, join + views)) {
    return std::nullopt;
  }
  const Range earlier{join + 1 - views, join + 1};
  const Range later{join + 1, join + 1 + views};
  if (!differ_beyond_noise(counts_along(survey, ring, earlier, rows), counts_along(survey, ring, later, rows),
                           survey.event())) {
    return std::nullopt;
  }
  const Outline before = outline_along(survey, ring, earlier, rows);
  const Outline after = outline_along(survey, ring, later, rows);
  const double turned = Match(before, after.mirrored(), 0).agreement(0);
  const Match unturned(before, after, 3);
  const double straight = unturned.agreement(0);
  // If a small shift does as well, it is more likely the patient's.
  const double most_flaw = std::min((1 - straight) / 4, (0.997 - unturned.best().agreement) / 1.5);
  if (turned < telling_agreement || straight > turned - 0.1 || 1 - turned > most_flaw) {
    return std::nullopt;
  }
  return refusal(Check::opposite_views, "views ", ring.view(join), " and ", ring.view(join + 1), " agree by ",
                 rounded(100 * std::max(0.0, straight)), " % along the axis, but by ", rounded(100 * turned),
                 " % if one is turned over: one head's frames are upside down; export the scan again");
}

}  // namespace

std::optional<Finding> check_motion(const CountSurvey& survey, const ViewRing& ring, const std::vector<Index>& joins,
                                    Range rows, std::optional<double> row_mm) {
  constexpr double harmless_mm = 4;
  if (rows.size() < least_rows || ring.size() < 4 * summed_views) {
    return std::nullopt;
  }
  // A few joins show it as well as many, each of which is a chance for noise.
  for (Index join = 0; join < std::min<Index>(std::ssize(joins), 4); ++join) {
    for (const Index views : {summed_views, Index{1}}) {
      if (std::optional<Finding> turned = find_upside_down(survey, ring, joins[join], views, rows)) {
        return turned;
      }
    }
  }
  const Index reach = std::min<Index>(rows.size() / 3, 24);
  const auto match = [&](Index later, Index earlier, Index views) {
    return Match(outline_along(survey, ring, {later, later + views}, rows),
                 outline_along(survey, ring, {earlier, earlier + views}, rows), reach);
  };
  std::vector<double> shifts;
  double jump = 0;
  Index jump_place = 0;
  for (Index place = 0; place < ring.size(); ++place) {
    const Match::Peak peak = ring.is_unbroken(place, place + 1) ? match(place + 1, place, 1).best() : Match::Peak{};
    if (peak.agreement < telling_agreement) {
      continue;
    }
    shifts.push_back(peak.shift);
    // The next views must bear it out, and a shift must explain most of what the two sides differ by.
    if (std::abs(peak.shift) > jump && ring.is_unbroken(place - 1, place + 2)) {
      const Match wider = match(place + 1, place - 1, 2);
      const Match::Peak again = wider.best();
      if (std::abs(again.shift - peak.shift) < std::abs(peak.shift) / 3 &&
          1 - wider.agreement(0) > 2.5 * (1 - again.agreement)) {
        jump = std::abs(peak.shift);
        jump_place = place;
      }
    }
  }
  if (2 * std::ssize(shifts) < ring.size()) {
    return std::nullopt;
  }
  const auto length = [&](double shift) {
    return row_mm ? text(rounded(shift * *row_mm, 1), " mm") : text(rounded(shift, 1), " rows");
  };
  const char* effect = ", as when the patient moves, which blurs the image: correct the motion, or repeat the scan";
  const double least_shift = std::max({0.6, row_mm ? harmless_mm / *row_mm : 0, 7 * robust_spread(shifts)});
  if (jump > least_shift) {
    return doubt(Check::motion, "the counts jump by ", length(jump), " along the axis between views ",
                 ring.view(jump_place), " and ", ring.view(jump_place + 1), effect);
  }
  // In a whole turn a drift shows as a jump, where the end meets the start. Otherwise the outline must keep its shape
  // throughout, which it does not when one source fades and another brightens.
  const Match::Peak middle = match(ring.size() / 2, 0, summed_views).best();
  const Match::Peak end = match(ring.size() - summed_views, 0, summed_views).best();
  const double drift = std::abs(end.shift);
  if (std::min(middle.agreement, end.agreement) > 0.98 && drift > 1.5 * least_shift &&
      std::abs(std::reduce(shifts.begin(), shifts.end()) - end.shift) < drift / 3) {
    return doubt(Check::motion, "the counts drift by ", length(drift), " along the axis from view ", ring.view(0),
                 " to view ", ring.view(-1), effect);
  }
  return passed(Check::motion, "no view jumps by more than ", length(least_shift), " along the axis");
}

}  // namespace osem
