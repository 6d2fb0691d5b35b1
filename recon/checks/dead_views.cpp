#include "recon/checks/dead_views.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "data/geometry.hpp"
#include "data/support/statistics.hpp"
#include "recon/checks/geometry_checks.hpp"
#include "recon/checks/view_ring.hpp"

namespace osem {
namespace {

/// Such as "views 22:30, 52:60", with at most four runs.
std::string name_views(std::vector<Index> views) {
  constexpr Index most_runs = 4;
  std::ranges::sort(views);
  std::string words = views.size() == 1 ? "view " : "views ";
  for (Index first = 0, runs = 0; first < std::ssize(views); ++runs) {
    if (runs == most_runs) {
      return words + " and more";
    }
    Index end = first + 1;
    while (end < std::ssize(views) && views[end] == views[end - 1] + 1) {
      ++end;
    }
    words += text(runs > 0 ? ", " : "", views[first], end > first + 1 ? text(":", views[end - 1] + 1) : "");
    first = end;
  }
  return words;
}

/// Each view's counts, and what can be told from them along a ring.
class ViewTotals {
 public:
  ViewTotals(const CountSurvey& survey, Range rows, std::span<const double> durations_s)
      : survey_(survey), events_(survey.shape.views), rates_(events_.size()) {
    for (Index view = 0; view < survey.shape.views; ++view) {
      const std::vector<double> along = survey.view_along(view, rows);
      events_[view] = std::reduce(along.begin(), along.end()) / survey.quantum;
      durations_s_.push_back(durations_s.empty() ? 1 : durations_s[view]);
      rates_[view] = durations_s_[view] > 0 ? events_[view] / durations_s_[view] : 0;
    }
  }

  /// The runs of views with no counts, or only stray ones, between views that have plenty.
  [[nodiscard]] std::vector<Index> empty_views(const ViewRing& ring) const {
    const double faint = 0.03 * quantile(rates_, 0.9);
    const auto is_faint = [&](Index place) { return rates_[ring.view(place)] <= faint; };
    std::vector<Index> empty;
    for (Index begin = 0; begin < ring.size(); ++begin) {
      if (!is_faint(begin) || (is_faint(begin - 1) && ring.is_unbroken(begin - 1, begin))) {
        continue;
      }
      Index end = begin + 1;
      while (end < begin + ring.size() && is_faint(end) && ring.is_unbroken(end - 1, end)) {
        ++end;
      }
      if (is_uncounted(ring, {begin, end}, faint)) {
        std::ranges::copy(views_of(ring, {begin, end}), std::back_inserter(empty));
      }
    }
    return empty;
  }

  /// A run of views that counts less than the views on either side of it, by `share`.
  struct Dip {
    std::vector<Index> views;
    double share = 1;
    Index sides = 0;
  };

  [[nodiscard]] std::vector<Dip> dips(const ViewRing& ring) const {
    const std::vector<double> steps = abrupt_steps(ring);
    const auto ends_after = [&](Index place) {
      return steps[ring.wrap(place)] != 0 || !ring.is_unbroken(place, place + 1);
    };
    std::vector<Dip> found;
    for (Index begin = 0; begin < ring.size(); ++begin) {
      if (!ends_after(begin - 1)) {
        continue;
      }
      Index end = begin + 1;
      while (!ends_after(end - 1)) {
        ++end;
      }
      const double fall = -steps[ring.wrap(begin - 1)];
      const double rise = steps[ring.wrap(end - 1)];
      const Index sides = (fall > 0 ? 1 : 0) + (rise > 0 ? 1 : 0);
      if (fall >= 0 && rise >= 0 && sides > 0) {
        found.push_back({views_of(ring, {begin, end}), std::exp(-(fall + rise) / static_cast<double>(sides)), sides});
      }
    }
    return found;
  }

 private:
  static std::vector<Index> views_of(const ViewRing& ring, Range places) {
    std::vector<Index> views;
    for (Index place = places.begin; place < places.end; ++place) {
      views.push_back(ring.view(place));
    }
    return views;
  }

  /// The share of a view's counts that is near enough to one side of the detector to be off it in the next view.
  [[nodiscard]] double share_at_side(const ViewRing& ring, Index place) const {
    const std::vector<double> counts = survey_.view_across(ring.view(place));
    const double zone = std::min(0.5, 0.125 + radians(ring.step_deg())) * static_cast<double>(counts.size()) / 2;
    const auto bins = static_cast<Index>(std::ceil(zone));
    return std::max(std::reduce(counts.begin(), counts.begin() + bins),
                    std::reduce(counts.end() - bins, counts.end())) /
           std::reduce(counts.begin(), counts.end());
  }

  [[nodiscard]] bool is_uncounted(const ViewRing& ring, Range run, double faint) const {
    constexpr double telling_events = 20;  // Chance gives none in place of so many once in 5e8 times.
    constexpr double most_share = 0.05;
    constexpr Index neighbours = 3;
    std::optional<double> level;
    bool left_the_field = true;
    for (const auto& [start, direction] : {std::pair<Index, Index>{run.begin - 1, -1}, {run.end, 1}}) {
      std::vector<double> beside;
      for (Index place = start; std::ssize(beside) < neighbours && rates_[ring.view(place)] > faint;
           place += direction) {
        beside.push_back(rates_[ring.view(place)]);
      }
      // Across a gap, a view says little; but a dead head may have no nearer neighbour.
      const Index link = direction < 0 ? start : start - 1;
      if (!beside.empty() && (ring.is_unbroken(link, link + 1) || run.size() > neighbours)) {
        level = std::min(level.value_or(std::numeric_limits<double>::max()), quantile(beside, 0.5));
        left_the_field = left_the_field && share_at_side(ring, start) > 0.7;
      }
    }
    double events = 0;
    double duration_s = 0;
    for (const Index view : views_of(ring, run)) {
      events += events_[view];
      duration_s += durations_s_[view];
    }
    const double expected = level.value_or(0) * duration_s;
    // The level is known only near the run's ends.
    const double near_share = std::min(1.0, 4 / static_cast<double>(run.size()));
    return !left_the_field && expected * near_share >= telling_events && events <= most_share * expected;
  }

  /// The logarithm of the ratio from each place's rate to the next's where that is abrupt, and otherwise 0.
  [[nodiscard]] std::vector<double> abrupt_steps(const ViewRing& ring) const {
    constexpr double least_step = 0.12;
    std::vector<double> steps(ring.size());
    std::vector<double> measured;
    for (Index place = 0; place < ring.size(); ++place) {
      const double here = rates_[ring.view(place)];
      const double next = rates_[ring.view(place + 1)];
      if (here > 0 && next > 0 && ring.is_unbroken(place, place + 1)) {
        measured.push_back(steps[place] = std::log(next / here));
      }
    }
    const double usual = robust_spread(measured);
    std::vector<double> abrupt(ring.size());
    for (Index place = 0; place < ring.size() && measured.size() >= 10; ++place) {
      const double step = steps[place];
      if (std::abs(step) < std::max(least_step, 6 * usual)) {
        continue;
      }
      const double noise = std::sqrt(1 / events_[ring.view(place)] + 1 / events_[ring.view(place + 1)]);
      // A source that passes behind the body goes on fading.
      const double onward = std::max(steps[ring.wrap(place - 1)] / step, steps[ring.wrap(place + 1)] / step);
      const double lost = -std::expm1(-std::abs(step));
      if (std::abs(step) > 6 * noise && onward < 0.25 &&
          lost > 1.2 * share_at_side(ring, step < 0 ? place : place + 1)) {
        abrupt[place] = step;
      }
    }
    return abrupt;
  }

  const CountSurvey& survey_;
  std::vector<double> events_;
  std::vector<double> durations_s_;
  std::vector<double> rates_;
};

Finding weak_views(const ViewTotals::Dip& dip, Index views) {
  constexpr double refused_share = 0.75;
  const bool is_clear = dip.sides == 2 && dip.share < refused_share && 3 * std::ssize(dip.views) <= 2 * views;
  return {Check::dead_views, is_clear ? Verdict::refusal : Verdict::warning,
          text(name_views(dip.views), " count only ", rounded(100 * dip.share),
               " % of what their neighbours do, as with a head of less sensitivity or a shorter time: store the ",
               "views' true times, or their factors in /slice_normalization")};
}

/// `causes` says why they are dead.
Finding dead_finding(Index dead, Index views, const std::string& causes, double covered_deg) {
  constexpr double least_arc_deg = 60;
  constexpr double full_arc_deg = 160;
  const std::string words = text(dead, " of ", views, " views are left out as dead (", causes, ")");
  if (covered_deg < least_arc_deg) {
    return refusal(Check::dead_views, words, ", and the rest cover only ", rounded(covered_deg),
                   " of the 180 degrees that an image needs: repeat the scan");
  }
  return doubt(Check::dead_views, words,
               covered_deg < full_arc_deg
                   ? text(": the rest cover ", rounded(covered_deg), " of 180 degrees, so shapes will be distorted")
                   : ": the image is right, but noisier");
}

}  // namespace

DeadViews find_dead_views(const CountSurvey& survey, Range rows, std::span<const double> angles_deg,
                          std::span<const double> durations_s) {
  const Index views = survey.shape.views;
  if (std::ranges::none_of(durations_s, [](double duration_s) { return duration_s > 0; })) {
    durations_s = {};
  }
  DeadViews dead;
  std::string causes;
  const auto leave_out = [&](const std::vector<Index>& more, const std::string& cause) {
    for (const Index view : more) {
      dead.views.push_back(view);
      std::erase(dead.whole, view);
    }
    causes += more.empty() ? "" : text(causes.empty() ? "" : "; ", cause, " in ", name_views(more));
  };
  std::vector<Index> timeless;
  const Index most_lines = std::ranges::max(survey.live_lines);
  for (Index view = 0; view < views; ++view) {
    if (!durations_s.empty() && !(durations_s[view] > 0)) {
      timeless.push_back(view);
    } else if (survey.live_lines[view] == most_lines) {
      dead.whole.push_back(view);
    }
  }
  leave_out(timeless, "no duration");
  const ViewTotals totals(survey, rows, durations_s);
  leave_out(totals.empty_views({angles_deg, dead.whole}), "no counts");
  std::optional<ViewTotals::Dip> weakest;
  std::vector<Index> partial;
  for (const ViewTotals::Dip& dip : totals.dips({angles_deg, dead.whole})) {
    if (dip.views.size() <= 2) {
      std::ranges::copy(dip.views, std::back_inserter(partial));
    } else if (!weakest || dip.share < weakest->share) {
      weakest = dip;
    }
  }
  leave_out(partial, "part of the counts");
  std::ranges::sort(dead.views);

  if (!dead.views.empty()) {
    std::vector<Index> live(views);
    std::iota(live.begin(), live.end(), 0);
    std::erase_if(live, [&](Index view) { return std::ranges::binary_search(dead.views, view); });
    dead.findings.push_back(dead_finding(std::ssize(dead.views), views, causes, covered_arc_deg({angles_deg, live})));
  }
  if (weakest) {
    dead.findings.push_back(weak_views(*weakest, views));
  }
  if (dead.findings.empty()) {
    dead.findings.push_back(passed(Check::dead_views, "none of the ", views, " views is dead"));
  }
  return dead;
}

}  // namespace osem
