#include "recon/checks/centroid_path.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "data/geometry.hpp"

namespace osem {

std::optional<CentroidPath> fit_centroids(const CountSurvey& survey, const ViewRing& ring) {
  std::array<std::vector<double>, 3> columns;  // Cosines, sines and centroids.
  std::vector<double> totals;
  for (Index place = 0; place < ring.size(); ++place) {
    const std::vector<double> counts = survey.view_across(ring.view(place));
    double moment = 0;
    for (Index bin = 0; bin < std::ssize(counts); ++bin) {
      moment += static_cast<double>(bin) * counts[bin];
    }
    const double total = std::reduce(counts.begin(), counts.end());
    if (total == 0) {
      return std::nullopt;
    }
    columns[0].push_back(std::cos(radians(ring.angle_deg(place))));
    columns[1].push_back(std::sin(radians(ring.angle_deg(place))));
    columns[2].push_back(moment / total);
    totals.push_back(total);
  }
  std::array<double, 3> means{};
  for (std::size_t index = 0; index < means.size(); ++index) {
    means[index] = std::reduce(columns[index].begin(), columns[index].end()) / static_cast<double>(ring.size());
    std::ranges::for_each(columns[index], [&](double& value) { value -= means[index]; });
  }
  const auto dot = [&](std::size_t first, std::size_t second) {
    return std::inner_product(columns[first].begin(), columns[first].end(), columns[second].begin(), 0.0);
  };
  const double determinant = dot(0, 0) * dot(1, 1) - dot(0, 1) * dot(0, 1);
  if (determinant < 1e-3) {
    return std::nullopt;
  }
  const double a = (dot(0, 2) * dot(1, 1) - dot(1, 2) * dot(0, 1)) / determinant;
  const double b = (dot(1, 2) * dot(0, 0) - dot(0, 2) * dot(0, 1)) / determinant;
  CentroidPath path{means[2] - a * means[0] - b * means[1], columns[2], totals};
  for (Index place = 0; place < ring.size(); ++place) {
    path.residuals[place] -= a * columns[0][place] + b * columns[1][place];
  }
  return path;
}

PathBreak find_break(const ViewRing& ring, const std::vector<Index>& joins, const std::vector<double>& residuals) {
  constexpr double beyond_usual = 7;
  constexpr Index least_others = 10;
  PathBreak largest;
  for (const Index span : {1, 3}) {
    PathBreak at_join;
    double squares = 0;
    Index others = 0;
    for (Index place = 0; place < ring.size(); ++place) {
      if (!ring.is_unbroken(place - span, place + span)) {
        continue;
      }
      const double bend =
          residuals[ring.wrap(place - span)] - 2 * residuals[place] + residuals[ring.wrap(place + span)];
      const auto join =
          std::ranges::find_if(joins, [&](Index own) { return ring.wrap(own - place + span) < 2 * span; });
      if (join == joins.end()) {
        squares += bend * bend;
        ++others;
      } else if (std::abs(bend) > at_join.bins) {
        at_join = {std::abs(bend), *join};
      }
    }
    const double bins = at_join.bins / std::sqrt(static_cast<double>(span));
    if (others >= least_others && at_join.bins > beyond_usual * std::sqrt(squares / static_cast<double>(others)) &&
        bins > largest.bins) {
      largest = {bins, at_join.place};
    }
  }
  return largest;
}

}  // namespace osem
