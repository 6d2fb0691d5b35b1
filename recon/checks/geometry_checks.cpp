#include "recon/checks/geometry_checks.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

#include "data/support/statistics.hpp"

namespace osem {
namespace {

/// How far from the axis a view's counts stand this share of their height above their floor, in bins.
double reach_bins(const CountSurvey& survey, const std::vector<double>& counts, double centre_bin, double share) {
  const auto [least, most] = std::ranges::minmax(counts);
  const double level = least + std::max((most - least) * share, 5 * std::sqrt(most * survey.quantum));
  double reach = 0;
  for (Index bin = 0; bin < survey.shape.bins; ++bin) {
    if (counts[bin] > level) {
      reach = std::max(reach, std::abs(static_cast<double>(bin) - centre_bin));
    }
  }
  return reach;
}

/// In the median view.
double activity_reach_bins(const CountSurvey& survey, double centre_bin) {
  std::vector<double> reaches;
  for (Index view = 0; view < survey.shape.views; ++view) {
    if (const std::vector<double> counts = survey.view_across(view); std::ranges::max(counts) > 0) {
      reaches.push_back(reach_bins(survey, counts, centre_bin, 0.25));
    }
  }
  return quantile(reaches, 0.5);
}

}  // namespace

double covered_arc_deg(const ViewRing& ring) {
  constexpr double half_turn_deg = 180;
  constexpr double harmless_gap_deg = 15;
  std::vector<double> directions(ring.size());
  for (Index place = 0; place < ring.size(); ++place) {
    directions[place] = std::fmod(ring.angle_deg(place), half_turn_deg);
  }
  directions.push_back(half_turn_deg);
  std::ranges::sort(directions);
  double covered = directions.back() - directions.front();
  for (std::size_t index = 1; index < directions.size(); ++index) {
    const double gap = directions[index] - directions[index - 1];
    if (gap > std::max(harmless_gap_deg, 2.5 * ring.step_deg()) || gap > half_turn_deg - 1) {
      covered -= gap - std::min(ring.step_deg(), half_turn_deg / static_cast<double>(ring.size()));
    }
  }
  return covered;
}

Finding check_angles(std::span<const double> angles_deg, const ViewRing& ring) {
  constexpr double two_turns_rad = 4 * std::numbers::pi;
  constexpr double least_arc_deg = 100;
  constexpr double full_arc_deg = 160;
  constexpr Index trial_views = 8;  // With fewer, nobody expects an image.
  const auto [lowest, highest] = std::ranges::minmax(angles_deg);
  const Index views = std::ssize(angles_deg);
  if (views > 2 && lowest == highest) {
    return refusal(Check::angles, "the angles of all ", views, " views are ", lowest,
                   " degrees: store the true ones, or give {arc} and {start_angle}");
  }
  if (views > 2 && std::max(-lowest, highest) <= two_turns_rad) {
    return refusal(Check::angles, "the angles run from ", lowest, " to ", highest,
                   " degrees, which looks like radians: store degrees, or give {arc} and {start_angle}");
  }
  const double covered_deg = covered_arc_deg(ring);
  const std::string words =
      text("the views' angles cover ", rounded(covered_deg), " of the 180 degrees that an image needs");
  if (covered_deg >= full_arc_deg || views <= 2) {
    return passed(Check::angles, words);
  }
  return {Check::angles, covered_deg < least_arc_deg && views >= trial_views ? Verdict::refusal : Verdict::warning,
          words + ": check them, or give the arc of all heads together with {arc}"};
}

std::optional<Finding> check_pixel_size(const ScanGeometry& geometry, const ScanShape& shape, Modality modality) {
  constexpr double finest_camera_mm = 0.1;
  constexpr double finest_clinical_mm = 1;
  constexpr double coarsest_mm = 20;
  constexpr double widest_mm = 1200;
  constexpr double most_oblong = 8;
  if (!geometry.bin_size_mm) {
    return std::nullopt;
  }
  const double bin_mm = *geometry.bin_size_mm;
  const double width_mm = bin_mm * static_cast<double>(shape.bins);
  const double radius_mm = modality == Modality::pet ? 0 : quantile(geometry.radius_mm, 0.5);
  const std::string words = text("bins of ", bin_mm, " mm make a detector ", width_mm, " mm wide");
  if (bin_mm < finest_clinical_mm && width_mm < radius_mm / 2) {
    return refusal(Check::pixel_size, words, " at a radius of ", radius_mm,
                   " mm, as if the pixel size were in cm or m: give {bin_size} and {slice_size} in mm");
  }
  if ((bin_mm < finest_camera_mm && modality != Modality::unknown) || (bin_mm > coarsest_mm && width_mm > widest_mm)) {
    return refusal(Check::pixel_size, words,
                   ", which is no camera's pixel size: give {bin_size} and {slice_size} in mm");
  }
  const double slice_mm = geometry.slice_size_mm.value_or(bin_mm);
  if (shape.slices > 1 && std::max(slice_mm / bin_mm, bin_mm / slice_mm) > most_oblong) {
    return doubt(Check::pixel_size, "bins are ", bin_mm, " mm wide but rows are ", slice_mm,
                 " mm apart, as if one were in cm: give {bin_size} and {slice_size} in mm");
  }
  return passed(Check::pixel_size, words);
}

std::optional<Finding> check_grid(const ScanGeometry& geometry, const CountSurvey& survey, double width_mm,
                                  double height_mm) {
  constexpr double blur_mm = 5;  // The response carries the counts of the outermost voxels this much further.
  const double bin_mm = geometry.bin_size_mm.value_or(1);
  const double centre_bin = geometry.centre_bin.value_or(static_cast<double>(survey.shape.bins - 1) / 2);
  double share = 0;
  double reach_mm = 0;
  for (Index view = 0; view < survey.shape.views; ++view) {
    const double angle = radians(geometry.angles_deg[view]);
    const double shadow_mm = (width_mm * std::abs(std::cos(angle)) + height_mm * std::abs(std::sin(angle))) / 2;
    const double edge = (shadow_mm + blur_mm) / bin_mm;
    const std::vector<double> counts = survey.view_across(view);
    if (const double reach = reach_bins(survey, counts, centre_bin, 0.1); reach > edge) {
      double beyond = 0;
      for (Index bin = 0; bin < survey.shape.bins; ++bin) {
        beyond += std::abs(static_cast<double>(bin) - centre_bin) > edge ? counts[bin] : 0;
      }
      share = std::max(share, beyond / std::reduce(counts.begin(), counts.end()));
      reach_mm = std::max(reach_mm, reach * bin_mm);
    }
  }
  if (share == 0) {
    return std::nullopt;
  }
  return Finding{
      Check::coverage, share > 0.1 ? Verdict::refusal : Verdict::warning,
      text("the activity reaches ", rounded(reach_mm), " mm from the axis, so up to ", rounded(100 * share, 1),
           " % of a view's counts are beside the grid, whose edge then comes out hot: give a larger {size}")};
}

std::optional<Finding> check_orbit(const ScanGeometry& geometry, const CountSurvey& survey) {
  constexpr double furthest_mm = 1200;
  constexpr double nearest_clinical_mm = 50;
  constexpr double clinical_bin_mm = 2;
  if (geometry.radius_mm.empty() || !geometry.bin_size_mm) {
    return std::nullopt;
  }
  const double radius_mm = quantile(geometry.radius_mm, 0.5);
  const auto bins = static_cast<double>(survey.shape.bins);
  const double width_mm = *geometry.bin_size_mm * bins;
  const double reach_mm =
      *geometry.bin_size_mm * activity_reach_bins(survey, geometry.centre_bin.value_or((bins - 1) / 2));
  const std::string words = text("the orbit's radius is ", radius_mm, " mm");
  const char* remedy = ": give {radius} in mm, not in cm or m";
  if (radius_mm < 0.6 * reach_mm) {
    return refusal(Check::orbit, words, ", inside activity that reaches ", rounded(reach_mm), " mm from the axis",
                   remedy);
  }
  // A small animal's camera comes as near, but has fine bins.
  const bool is_clinical = *geometry.bin_size_mm >= clinical_bin_mm;
  if (radius_mm < width_mm / 50 || (is_clinical && radius_mm < std::min(nearest_clinical_mm, width_mm / 7))) {
    return refusal(Check::orbit, words, ", for a detector ", width_mm, " mm wide", remedy);
  }
  if (radius_mm > furthest_mm) {
    return refusal(Check::orbit, words, ", which is further than a camera goes: give {radius} in mm");
  }
  return passed(Check::orbit, words, ", and the activity reaches ", rounded(reach_mm), " mm from the axis");
}

}  // namespace osem
