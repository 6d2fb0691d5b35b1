#include "recon/checks/alignment.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>

#include "data/support/statistics.hpp"
#include "recon/checks/active_rows.hpp"
#include "recon/checks/centroid_path.hpp"
#include "recon/checks/outline.hpp"

namespace osem {
namespace {

constexpr double opposite_deg = 180;
/// More pairs of views would only cost time.
constexpr Index most_pairs = 30;

/// The outlines of a ring's views, in each band of rows.
struct RingOutlines {
  const CountSurvey& survey;
  const ViewRing& ring;
  Range bins = exposed_bins(survey);  ///< The crystal's sides stay put, wherever the axis is.

  /// At a place, or this share of the way to the next.
  [[nodiscard]] Outline at(Index place, double onward = 0) const {
    std::vector<double> counts(survey.bands * bins.size());
    for (Index band = 0; band < survey.bands; ++band) {
      const std::span<const double> here = survey.sinogram_line(band, ring.view(place));
      const std::span<const double> next = survey.sinogram_line(band, ring.view(place + 1));
      for (Index bin = bins.begin; bin < bins.end; ++bin) {
        counts[band * bins.size() + bin - bins.begin] = (1 - onward) * here[bin] + onward * next[bin];
      }
    }
    return {counts, survey.bands};
  }

  [[nodiscard]] std::optional<Outline> opposite(Index place) const {
    const double wanted_deg = ring.angle_deg(place) + opposite_deg;
    const double slack_deg = ring.step_deg() / 10;
    const Index before = ring.place_before(wanted_deg + slack_deg);
    const double short_deg = wanted_deg - ring.angle_deg(before);
    if (short_deg <= slack_deg) {
      return at(before);
    }
    if (!ring.is_unbroken(before, before + 1)) {
      return std::nullopt;
    }
    return at(before, short_deg / (ring.angle_deg(before + 1) - ring.angle_deg(before)));
  }

  [[nodiscard]] Index reach() const { return bins.size() / 2; }
  /// For the shift of a view from its opposite's mirror image.
  [[nodiscard]] double centre_bin(double shift) const {
    return (static_cast<double>(bins.begin + bins.end - 1) + shift) / 2;
  }
};

struct Centre {
  double bin = 0;
  double margin_bins = 0;  ///< The true centre is no further from it than this.
};

struct Opposites {
  Centre centre;
  double agreement = 0;   ///< At that centre.
  double unmirrored = 0;  ///< If one head's frames were mirrored.
  double retraced = 0;    ///< If one head turned the other way, and so repeated the other's views.
  double neighbours = 0;  ///< Of adjacent views, which is about what noise leaves.
};

/// Of the views on either side of the scan's first, in a whole turn.
double match_retraced(const RingOutlines& outlines, Index stride) {
  const ViewRing& ring = outlines.ring;
  Index pivot = 0;
  for (Index place = 0; place < ring.size(); ++place) {
    pivot = ring.view(place) < ring.view(pivot) ? place : pivot;
  }
  Match sum(0);
  for (Index away = 1; 2 * away < ring.size() && ring.is_unbroken(pivot - away, pivot + away); away += stride) {
    sum.add({outlines.at(pivot - away), outlines.at(pivot + away), 0});
  }
  // Opposites that are blended from two views agree less than these, though nothing is wrong.
  return ring.is_unbroken(-1, 0) && ring.size() % 2 == 0 ? sum.agreement(0) : 0;
}

/// Nothing unless the pairs span a quarter turn. The margin is from leaving out each fifth of them in turn.
std::optional<Opposites> match_opposites(const RingOutlines& outlines) {
  constexpr Index groups = 5;
  const ViewRing& ring = outlines.ring;
  const Index places = ring.place_before(opposite_deg - ring.step_deg() / 4) + 1;
  const Index stride = divide_up(places, most_pairs);
  std::vector<Match> pairs;
  Match unmirrored(outlines.reach());
  Match neighbours(0);
  for (Index place = 0; place < places; place += stride) {
    if (const std::optional<Outline> opposite = outlines.opposite(place)) {
      const Outline own = outlines.at(place);
      pairs.emplace_back(own, opposite->mirrored(), outlines.reach());
      unmirrored.add({own, *opposite, outlines.reach()});
      neighbours.add({own, outlines.at(place + 1), 0});
    }
  }
  const Index count = std::ssize(pairs);
  if (count < groups || static_cast<double>(count * stride) * ring.step_deg() < opposite_deg / 2) {
    return std::nullopt;
  }
  const auto best_without = [&](Index group) {
    Match sum(outlines.reach());
    for (Index pair = 0; pair < count; ++pair) {
      if (pair * groups / count != group) {
        sum.add(pairs[pair]);
      }
    }
    return sum.best();
  };
  const Match::Peak all = best_without(-1);
  double squares = 0;
  for (Index group = 0; group < groups; ++group) {
    squares += std::pow((best_without(group).shift - all.shift) / 2, 2);
  }
  return Opposites{{outlines.centre_bin(all.shift), 3 * std::sqrt(squares * (groups - 1) / groups)},
                   all.agreement,
                   unmirrored.best().agreement,
                   match_retraced(outlines, stride),
                   neighbours.agreement(0)};
}

/// For half a turn, whose two ends are all but opposite. One pair can mislead, and so can centroids, which attenuation
/// pulls aside; so the margin grows with what the two differ by, the centroids' strays, and the ends' unequal totals.
std::optional<Centre> match_ends(const RingOutlines& outlines, const CentroidPath& path, double used_bin) {
  constexpr double telling_agreement = 0.75;
  const ViewRing& ring = outlines.ring;
  const Index last = ring.place_before(opposite_deg + ring.step_deg() / 2);
  const double steps_short = (opposite_deg - ring.angle_deg(last)) / ring.step_deg();
  if (steps_short > 1.5 || !ring.is_unbroken(0, 1) || !ring.is_unbroken(last - 1, last)) {
    return std::nullopt;
  }
  const Outline end = outlines.at(last);
  const Outline start = outlines.at(0).mirrored();
  const Match::Peak across = Match(end, start, outlines.reach()).best();
  const double before = Match(end, outlines.at(last - 1), outlines.reach()).best().shift;
  const double after = Match(outlines.at(1).mirrored(), start, outlines.reach()).best().shift;
  if (across.agreement < telling_agreement) {
    return std::nullopt;
  }
  const double bin = outlines.centre_bin(across.shift + steps_short * (before + after) / 2);
  const double squares = std::inner_product(path.residuals.begin(), path.residuals.end(), path.residuals.begin(), 0.0);
  const double stray_bins = std::sqrt(squares / static_cast<double>(ring.size()));
  const double unequal = std::abs(std::log(path.totals[last] / path.totals.front()));
  // Each end may see only the nearer of two sources. Those match far off, and bend the centroids' path.
  if (stray_bins > 0.25 && std::abs(bin - used_bin) > std::max(4.0, static_cast<double>(outlines.bins.size()) / 16)) {
    return std::nullopt;
  }
  return Centre{bin, 0.75 * std::abs(bin - path.constant) + 2.5 * stray_bins + 1.5 * unequal};
}

/// If a whole turn is listed as half of one, views that seem a quarter turn apart are opposite, and the ends are alike.
std::optional<Finding> judge_half_turn(const RingOutlines& outlines) {
  const ViewRing& ring = outlines.ring;
  const Index half = ring.size() / 2;
  if (std::abs(ring.angle_deg(half) - opposite_deg / 2) > ring.step_deg() || !ring.is_unbroken(0, ring.size() - 1)) {
    return std::nullopt;
  }
  Match mirrored(0);
  Match straight(0);
  for (Index place = 0; place < half; place += divide_up(half, most_pairs)) {
    const Outline own = outlines.at(place);
    const Outline other = outlines.at(place + half);
    mirrored.add({own, other.mirrored(), 0});
    straight.add({own, other, 0});
  }
  const auto is_clear = [](double agreement, double rival) {
    return agreement > 0.6 && 1 - rival > 2 * (1 - agreement) + 0.05;
  };
  const Outline start = outlines.at(0);
  const Outline end = outlines.at(ring.size() - 1);
  if (!is_clear(mirrored.agreement(0), straight.agreement(0)) ||
      !is_clear(Match(end, start, 0).agreement(0), Match(end, start.mirrored(), outlines.reach()).best().agreement)) {
    return std::nullopt;
  }
  return refusal(Check::angles, "its last view is like its first, and views that are listed 90 degrees apart are ",
                 "mirror images, by ", rounded(100 * mirrored.agreement(0)),
                 " %: it is a whole turn, so give {arc} 360");
}

/// Views at one angle must be alike. They are mirror images if a second head is listed as a second turn.
std::optional<Finding> judge_repeats(const RingOutlines& outlines) {
  const ViewRing& ring = outlines.ring;
  Match straight(0);
  Match mirrored(outlines.reach());
  Index repeats = 0;
  for (Index place = 0; place < ring.size() && repeats < most_pairs; ++place) {
    if (ring.angle_deg(place + 1) - ring.angle_deg(place) < ring.step_deg() / 4) {
      const Outline own = outlines.at(place);
      const Outline again = outlines.at(place + 1);
      straight.add({own, again, 0});
      mirrored.add({own, again.mirrored(), outlines.reach()});
      ++repeats;
    }
  }
  const double turned = mirrored.best().agreement;
  if (repeats < 5 || turned < 0.5 || turned < 1.3 * straight.agreement(0)) {
    return std::nullopt;
  }
  return refusal(Check::opposite_views, "views at the same angle agree by ", rounded(100 * straight.agreement(0)),
                 " %, but by ", rounded(100 * turned), " % if one is mirrored: a second turn is the opposite head's; ",
                 "add 180 degrees to its angles");
}

std::optional<Finding> judge_heads(const ViewRing& ring, const std::optional<Opposites>& opposites, PathBreak broken) {
  constexpr double telling_break_bins = 0.5;
  constexpr double doubtful_break_bins = 1;
  const Opposites pairs = opposites.value_or(Opposites{});
  const bool is_broken = broken.bins >= telling_break_bins;
  const std::string agreement = text("opposite views agree by ", rounded(100 * pairs.agreement), " %");
  // Attenuation in a large body can halve the agreement, but breaks no path.
  if (pairs.unmirrored > 0.5 && pairs.unmirrored > (is_broken ? 1.1 : 2.5) * pairs.agreement) {
    return refusal(Check::opposite_views, agreement, ", but by ", rounded(100 * pairs.unmirrored),
                   " % if one is mirrored: one head's frames are mirrored, or its start angle is 180 degrees off; ",
                   "export the scan again, or mend its angles");
  }
  if (pairs.retraced > 0.5 && pairs.retraced > 1.2 * pairs.agreement &&
      1 - pairs.agreement > 2 * (1 - pairs.retraced)) {
    return refusal(Check::opposite_views, agreement,
                   ", but the second half of the turn repeats the first backwards, by ", rounded(100 * pairs.retraced),
                   " %: one head's direction of rotation is wrong; mend its angles");
  }
  const std::string words = text("the counts' path across the detector breaks by ", rounded(broken.bins, 1),
                                 " bins between views ", ring.view(broken.place), " and ", ring.view(broken.place + 1));
  if (is_broken && opposites && pairs.agreement < 0.6 * pairs.neighbours) {
    return refusal(Check::opposite_views, words, ", and ", agreement,
                   ": check the arc, and each head's start angle and direction");
  }
  if (broken.bins >= doubtful_break_bins) {
    return doubt(Check::opposite_views, words, ": the patient moved, or a head's start angle or direction is wrong");
  }
  return opposites ? std::optional(passed(Check::opposite_views, agreement)) : std::nullopt;
}

std::optional<Finding> judge_centre(const Centre& shown, double used_bin) {
  const double off_bins = std::abs(shown.bin - used_bin);
  const double surely_bins = off_bins - shown.margin_bins;
  const std::string words = text("the counts show the centre of rotation at bin ", rounded(shown.bin, 2), ", ",
                                 rounded(off_bins, 2), " bins from the ", rounded(used_bin, 2), " in use");
  if (off_bins >= 0.4 && surely_bins >= 0.3) {
    return Finding{Check::centre, off_bins >= 0.9 && surely_bins >= 0.7 ? Verdict::refusal : Verdict::warning,
                   text(words, ", which blurs a point into a ring: give {centre} ", rounded(shown.bin, 2))};
  }
  return off_bins + shown.margin_bins < 1 ? std::optional(passed(Check::centre, words)) : std::nullopt;
}

}  // namespace

std::vector<Finding> check_alignment(const CountSurvey& survey, const ViewRing& ring, const std::vector<Index>& joins,
                                     double centre_bin) {
  constexpr Index least_bins = 16;
  constexpr Index least_views = 8;
  constexpr double telling_agreement = 0.35;
  if (survey.shape.bins < least_bins || ring.size() < least_views || ring.step_deg() == 0) {
    return {};
  }
  const RingOutlines outlines{survey, ring};
  if (const std::optional<Finding> repeats = judge_repeats(outlines)) {
    return {*repeats};
  }
  if (const std::optional<Finding> half_turn = judge_half_turn(outlines)) {
    return {*half_turn};
  }
  const std::optional<Opposites> opposites = match_opposites(outlines);
  const std::optional<CentroidPath> path = fit_centroids(survey, ring);
  std::vector<Finding> findings;
  if (const auto heads = judge_heads(ring, opposites, path ? find_break(ring, joins, path->residuals) : PathBreak{})) {
    findings.push_back(*heads);
    if (heads->verdict != Verdict::passed) {
      return findings;
    }
  }
  std::optional<Centre> shown;
  if (opposites && opposites->agreement >= telling_agreement) {
    shown = opposites->centre;
  } else if (!opposites && path) {
    shown = match_ends(outlines, *path, centre_bin);
  }
  if (const std::optional<Finding> centre = shown ? judge_centre(*shown, centre_bin) : std::nullopt) {
    findings.push_back(*centre);
  }
  return findings;
}

}  // namespace osem
