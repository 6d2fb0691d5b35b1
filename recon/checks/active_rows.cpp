// Each end of the frames is searched, from the outside in, for a cliff: stray counts, a few partly exposed rows, then a
// plateau. An object's end makes a cliff too. But the collimator blurs it, and it leaves the bins beside it alone.
#include "recon/checks/active_rows.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <vector>

#include "data/support/validity.hpp"

namespace osem {
namespace {

/// A row is partly exposed if it has less than this share of the next row's counts.
constexpr double full_share = 0.85;
/// Rows off the crystal have at most this share of the first full row's counts.
constexpr double stray_share = 0.03;
/// With fewer counts in that row, a cliff cannot be told from noise.
constexpr double least_row_counts = 100;
/// So many further rows must hold half its counts or more, which a small source's do not.
constexpr Index plateau_rows = 4;
/// No crystal's edge is further from the frame's end than this share of the rows.
constexpr double deepest_edge = 0.35;
/// Rows with less than this share of all counts are not worth a doubt.
constexpr double negligible_share = 0.002;

/// Events summed over the views, as [rows][bins], with row 0 at the end that is being searched.
using Frame = std::vector<std::vector<double>>;

/// Rows below `strays` are off the crystal, and `full` is the first that is wholly on it.
struct Cliff {
  Index strays = 0;
  Index full = 0;
};

std::optional<Cliff> cliff_at(const std::vector<double>& totals, Index full) {
  const double level = totals[full];
  const auto plateau = std::span(totals).subspan(full + 1, plateau_rows);
  if (level < least_row_counts || level < full_share * plateau.front() || totals[full - 1] >= full_share * level ||
      std::ranges::min(plateau) < level / 2) {
    return std::nullopt;
  }
  const auto exposed = std::ranges::find_if(totals, [&](double total) { return total > stray_share * level; });
  const Index strays = exposed - totals.begin();
  return strays > 0 ? std::optional(Cliff{strays, full}) : std::nullopt;
}

/// Whether at most two rows rise above the stray counts: sharper than what is seen through a collimator.
bool is_abrupt(const std::vector<double>& totals, const Cliff& cliff) {
  std::vector<double> strays(totals.begin(), totals.begin() + cliff.strays);
  std::ranges::sort(strays);
  const double floor = strays[(strays.size() - 1) / 2];
  const double noise = floor + 4 * std::sqrt(floor) + 0.002 * totals[cliff.full];
  return cliff.full < 3 || totals[cliff.full - 3] <= noise;
}

/// Whether the counts vanish within a few rows across most of the detector's width, background and all.
bool spans_detector(const Frame& frame, const Cliff& cliff) {
  if (cliff.full - cliff.strays > std::max<Index>(3, std::ssize(frame) / 32)) {
    return false;
  }
  const Index bins = std::ssize(frame.front());
  Index vanishing = 0;
  for (Index bin = 0; bin < bins; ++bin) {
    double inside = 0;
    for (Index row = cliff.full; row < cliff.full + plateau_rows; ++row) {
      inside += frame[row][bin] / plateau_rows;
    }
    vanishing += inside >= 2 && frame[cliff.strays - 1][bin] < inside / 4 ? 1 : 0;
  }
  return 4 * vanishing >= 3 * bins;
}

/// How many bins at the start are beyond the crystal's side. None if the counts rise gently, as at an object's side.
Index cut_at_start(const std::vector<double>& columns) {
  constexpr Index rise_bins = 4;
  const double lit = std::ranges::max(columns) / 10;
  const Index first = std::ranges::find_if(columns, [lit](double sum) { return sum >= lit; }) - columns.begin();
  const bool is_cut =
      first > 0 && first <= std::ssize(columns) / 12 && columns[first + 1] > 0.75 * columns[first + rise_bins];
  return is_cut ? first + 1 : 0;
}

struct FrameEnd {
  Index dead = 0;
  Index doubtful = 0;  ///< So many rows could be off the crystal or on it.
};

/// A crystal's edge cuts the background beside the body too, and an object's end leaves a tail of scatter. With neither
/// sign, stray counts or a body as wide as the detector speak for a crystal.
FrameEnd judge_cliff(const Frame& frame, const std::vector<double>& totals, const Cliff& cliff) {
  constexpr Index margin_bins = 2;
  if (totals[cliff.full - 1] == 0) {
    return {.dead = cliff.full};
  }
  std::vector<double> inside(frame.front().size());
  for (Index row = cliff.full; row < cliff.full + plateau_rows; ++row) {
    std::ranges::transform(inside, frame[row], inside.begin(),
                           [](double sum, double count) { return sum + count / plateau_rows; });
  }
  const Index bins = std::ssize(inside);
  const double bright = 0.15 * std::ranges::max(inside);
  double background_inside = 0;
  double background_outside = 0;
  for (Index bin = 0; bin < bins; ++bin) {
    if (*std::max_element(inside.begin() + std::max<Index>(0, bin - margin_bins),
                          inside.begin() + std::min(bins, bin + margin_bins + 1)) < bright) {
      background_inside += inside[bin];
      background_outside += frame[cliff.strays - 1][bin];
    }
  }
  const bool has_strays = totals.front() > 0;
  const bool is_wide =
      8 * std::ranges::count_if(inside, [bright](double count) { return count >= bright; }) >= 7 * bins;
  const auto at_sides = [side_bins = divide_up(bins, 32)](const std::vector<double>& row) {
    return std::reduce(row.begin(), row.begin() + side_bins) + std::reduce(row.end() - side_bins, row.end());
  };
  const bool fills_crystal =
      is_wide && (at_sides(inside) > 0 ? at_sides(frame[cliff.strays - 1]) < at_sides(inside) / 3 : has_strays);
  if (background_inside >= 3 ? background_outside < background_inside / 3 : fills_crystal) {
    return {.dead = cliff.full};
  }
  if (!is_wide && totals[cliff.strays - 1] > 2 * totals.front()) {
    return {};
  }
  return {.dead = has_strays || is_wide ? cliff.full : 0, .doubtful = cliff.full};
}

std::vector<double> row_totals(const Frame& frame) {
  std::vector<double> totals(frame.size());
  std::ranges::transform(frame, totals.begin(), [](const auto& row) { return std::reduce(row.begin(), row.end()); });
  return totals;
}

FrameEnd search_start(const Frame& frame, bool counted) {
  const std::vector<double> totals = row_totals(frame);
  const Index rows = std::ssize(frame);
  const Index last = std::min(static_cast<Index>(deepest_edge * static_cast<double>(rows)), rows - 1 - plateau_rows);
  for (Index full = 1; full <= last; ++full) {
    const std::optional<Cliff> cliff = cliff_at(totals, full);
    if (!cliff) {
      continue;
    }
    // With neither noise nor stray counts, a weak row is where a simulated object ends.
    const bool like_a_camera = counted || totals.front() > 1e-5 * totals[full] || totals[full - 1] == 0;
    if (like_a_camera && (is_abrupt(totals, *cliff) || spans_detector(frame, *cliff))) {
      return judge_cliff(frame, totals, *cliff);
    }
  }
  return {};
}

/// In events. Expected values, which have no noise, are scaled to those of a long scan.
Frame frame_of(const CountSurvey& survey) {
  constexpr double long_scan_peak = 1e4;
  const double peak = std::ranges::max(survey.frame);
  const double unit = survey.counted || peak == 0 ? survey.quantum : peak / long_scan_peak;
  Frame frame(survey.shape.slices, std::vector<double>(survey.shape.bins));
  for (Index index = 0; index < std::ssize(survey.frame); ++index) {
    frame[index / survey.shape.bins][index % survey.shape.bins] = survey.frame[index] / unit;
  }
  return frame;
}

}  // namespace

ActiveRows find_active_rows(const CountSurvey& survey) {
  Frame frame = frame_of(survey);
  const std::vector<double> totals = row_totals(frame);
  const FrameEnd first = search_start(frame, survey.counted);
  std::ranges::reverse(frame);
  const FrameEnd last = search_start(frame, survey.counted);
  const Index all = survey.shape.slices;
  const Range rows{first.dead, all - last.dead};
  const double doubtful = std::reduce(totals.begin(), totals.begin() + first.doubtful) +
                          std::reduce(totals.end() - last.doubtful, totals.end());
  const double total = std::reduce(totals.begin(), totals.end());
  if (doubtful <= negligible_share * total) {
    return {rows, passed(Check::active_rows, "rows ", rows.begin, ":", rows.end, " of ", all, " are on the crystal")};
  }
  const Range inner{std::max(first.dead, first.doubtful), all - std::max(last.dead, last.doubtful)};
  return {rows, doubt(Check::active_rows, "the counts stop abruptly outside rows ", inner.begin, ":", inner.end,
                      ", at the crystal's edge or an object's end, with ", std::round(1000 * doubtful / total) / 10,
                      " % of them in doubt; rows ", rows.begin, ":", rows.end, " are used: give {active_rows} ",
                      inner.begin, ":", inner.end, " for a crystal, or {active_rows} all for an object")};
}

Range exposed_bins(const CountSurvey& survey) {
  const Index bins = survey.shape.bins;
  std::vector<double> columns(bins);
  for (Index start = 0; start < std::ssize(survey.frame); start += bins) {
    std::transform(columns.begin(), columns.end(), survey.frame.begin() + start, columns.begin(), std::plus{});
  }
  const Index begin = cut_at_start(columns);
  std::ranges::reverse(columns);
  return {begin, bins - cut_at_start(columns)};
}

Range find_active_rows(const ScanShape& shape, std::span<const float> counts) {
  check_size("the scan", counts.size(), shape.size());
  CountSurvey survey(shape);
  survey.add(0, {counts});
  return find_active_rows(survey).rows;
}

}  // namespace osem
