// Each end of the frames is searched, from the outside in, for a cliff: stray counts, a few partly exposed rows, then a
// plateau. An object's end makes a cliff too. But the collimator blurs it, and it leaves the bins beside it alone.
#include "data/active_rows.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include "data/validity.hpp"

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

/// Counts summed over the views, as [rows][bins], with row 0 at the end that is being searched.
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

/// Whether these are counted events, perhaps rescaled, and not a simulation's expected values.
bool are_counted(std::span<const float> counts) {
  float least = std::numeric_limits<float>::max();
  for (const float count : counts) {
    least = count > 0 ? std::min(least, count) : least;
  }
  const auto are_multiples_of = [&](float unit) {
    return std::ranges::none_of(counts, [unit](float count) {
      return count > 1e6F * unit || std::abs(count / unit - std::rint(count / unit)) > 0.1F;
    });
  };
  return are_multiples_of(1) || are_multiples_of(least);
}

Index dead_rows_at_start(const Frame& frame, bool counted) {
  std::vector<double> totals(frame.size());
  std::ranges::transform(frame, totals.begin(), [](const auto& row) { return std::reduce(row.begin(), row.end()); });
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
      return full;
    }
  }
  return 0;
}

}  // namespace

Range find_active_rows(const ScanShape& shape, std::span<const float> counts) {
  check_size("the scan", counts.size(), shape.size());
  Frame frame(shape.slices, std::vector<double>(shape.bins));
  for (Index line = 0; line < shape.slices * shape.views; ++line) {
    std::vector<double>& row = frame[line / shape.views];
    for (Index bin = 0; bin < shape.bins; ++bin) {
      const float count = counts[line * shape.bins + bin];
      row[bin] += count > 0 && std::isfinite(count) ? count : 0;
    }
  }
  const bool counted = are_counted(counts);
  const Index begin = dead_rows_at_start(frame, counted);
  std::ranges::reverse(frame);
  return {begin, shape.slices - dead_rows_at_start(frame, counted)};
}

}  // namespace osem
