#include "recon/model/beds.hpp"

#include <algorithm>
#include <cmath>

#include "data/slices.hpp"
#include "data/support/statistics.hpp"
#include "recon/model/algorithm_choice.hpp"

namespace osem {
namespace {

void check_peaks(const Study& study) {
  constexpr Index most_photopeaks = 16;
  constexpr double widest_ratio = 1e6;
  const std::vector<Photopeak>& peaks = study.photopeaks;
  if (peaks.empty() || std::ssize(peaks) > most_photopeaks) {
    throw InputError("{window} names ", peaks.size(), " photopeaks: give at most ", most_photopeaks);
  }
  for (const Photopeak& peak : peaks) {
    if (peaks.size() > 1 && !peak.sensitivity) {
      throw InputError("several photopeaks need {sensitivity}: give the counts in each window from one source in air, ",
                       "in any unit, such as {sensitivity} 9.4,7.1");
    }
    if (peaks.size() == 1 && peak.sensitivity) {
      throw InputError("{sensitivity} weighs photopeaks against each other, but there is one: leave it out, or give ",
                       "{calibration} for Bq/ml");
    }
    if (const double ratio = peak.sensitivity.value_or(1) / peaks.front().sensitivity.value_or(1);
        !(ratio >= 1 / widest_ratio && ratio <= widest_ratio)) {
      throw InputError("a photopeak's relative sensitivity is ", ratio, ": it must be from ", 1 / widest_ratio, " to ",
                       widest_ratio);
    }
    if (peak.mu.has_value() != peaks.front().mu.has_value()) {
      throw InputError("only some of the photopeaks have an attenuation map: give one for each, or none");
    }
    if (study.in_air && (study.ct || peak.mu)) {
      throw InputError("{mu} none and ", study.ct ? "{ct}" : "a map",
                       " contradict each other: leave out one of the two");
    }
  }
}

void check_numbers(const Study& study, const ReconOptions& options) {
  const auto check = [](const char* name, const auto& value) {
    if (value && !(*value > 0 && std::isfinite(static_cast<double>(*value)))) {
      throw InputError("{", name, "} is ", *value, ": give a number above 0");
    }
  };
  check("calibration", options.calibration.cps_per_mbq);
  check("view_time", options.calibration.view_time_s);
  check("half_life", options.calibration.half_life_hours);
  check("voxel_size", options.grid.voxel_size_mm);
  check("voxel_size", options.grid.thickness_mm);
  check("save_every", options.results.save_every);
  check("time_slot", study.time_slot);
  for (const Photopeak& peak : study.photopeaks) {
    check("energy", peak.energy_kev);
    check("scatter_factor", peak.scatter_factor);
    check("window", peak.window.value_or(WindowChoice{}).number);
  }
}

/// In the mean view. A row may lie between two.
double counts_in(const CountReview& review, double row) {
  const auto at = [&](double whole) { return review.rows.empty() ? 0 : review.rows[std::llround(whole)]; };
  return std::lerp(at(std::floor(row)), at(std::ceil(row)), row - std::floor(row));
}

void compare_beds(const Measurement& bed, const Measurement& first) {
  compare_studies(bed.file, bed.acquisition().exam, first.file, first.acquisition().exam, bed.checks);
  if (bed.time_slots() != first.time_slots()) {
    throw InputError(bed.file.string(), ": has ", bed.acquisition().time_slots, " time slots but the first bed has ",
                     first.acquisition().time_slots, ": choose one with {time_slot}");
  }
  if (const auto own = bed.energy_kev(), other = first.energy_kev();
      own && other && std::abs(*own / *other - 1) > 0.05) {
    bed.report(refusal(Check::header, "counts photons of ", *own, " keV, but ", first.file.string(), " of ", *other,
                       " keV: give beds of one examination"));
  }
}

}  // namespace

void check_settings(const Study& study, const ReconOptions& options) {
  constexpr Index most_beds = 32;
  if (study.beds.empty() || std::ssize(study.beds) > most_beds) {
    throw InputError(text(study.beds.size()), " scans are given, but a study has 1 to ", most_beds,
                     " bed positions: for an image of each scan, use `osem batch`");
  }
  if (options.results.seed && !options.results.replicates) {
    throw InputError("{seed} has no effect without {uncertainty}: add that, or leave it out");
  }
  if (options.results.replicates && *options.results.replicates < 2) {
    throw InputError("{uncertainty} is ", *options.results.replicates, ": give 2 or more replicates");
  }
  check_peaks(study);
  check_numbers(study, options);
  std::ignore = choose_algorithm(options.algorithm, {1, 1});
}

std::vector<Measurement> open_beds(const Study& study, const ReconOptions& options, const Checks& checks) {
  check_settings(study, options);
  // Tables from geometry need the counts twice: to review them, and to solve.
  constexpr Index most_kept = Index{1} << 29;
  const Index keep_bytes = study.photopeaks.front().tables
                               ? 0
                               : std::min(most_kept, options.running.memory_limit.value_or(most_kept * 16) / 16);
  const Index count = std::ssize(study.beds);
  std::vector<Measurement> beds(count);
  checks.in_order(count, options.running.tasks_at_once(),
                  [&](Index bed) { beds[bed] = open_measurement(study.beds[bed], study, checks, keep_bytes / count); });
  for (Index bed = 1; bed < count; ++bed) {
    compare_beds(beds[bed], beds.front());
  }
  return beds;
}

Bed::Bed(const Measurement& first, const ReconOptions& options, TableCache* cache) : scans{first} {
  std::ignore = first.window();
  for (const Photopeak& peak : std::span(first.study.photopeaks).subspan(1)) {
    const Measurement scan = first.with_peak(peak);
    if (std::ranges::count(scans, scan.window(), &Measurement::window) > 0) {
      throw InputError(first.file.string(), ": {window} names window ", scan.window() + 1, " twice: give it once");
    }
    scans.push_back(scan);
  }
  for (const Measurement& scan : scans) {
    const ImageShape& own = scanners.emplace_back(load_scanner(scan, options.grid, {}, cache)).grid.shape;
    if (const ImageShape& other = scanners.front().grid.shape; own != other) {
      throw InputError("one photopeak's tables have ", other.nx, "x", other.ny, " voxels, and another's ", own.nx, "x",
                       own.ny, ": they must agree");
    }
  }

  const PatientGrid& grid = scanners.front().grid;
  const double voxel_mm = grid.spacing.voxel_size_mm.value_or(1);
  for (std::size_t peak = 0; peak < scans.size(); ++peak) {
    reviews.push_back(review_counts(
        scans[peak], {.geometry = scanners[peak].geometry,
                      .rows = peak == 0 ? first.study.active_rows : RowChoice{RowChoice::Kind::given, active_rows()},
                      .built = scanners[peak].built,
                      .couples_slices = widest().stored.tables.couples_slices(),
                      .grid_mm = std::array{static_cast<double>(grid.shape.nx) * voxel_mm,
                                            static_cast<double>(grid.shape.ny) * voxel_mm},
                      .windows_at_once = options.running.tasks_at_once()}));
  }
}

const Scanner& Bed::widest() const {
  return *std::ranges::max_element(scanners, {},
                                   [](const Scanner& own) { return own.stored.tables.shape().axial_taps; });
}

Range Bed::reaching_past(Range rows) const {
  const Index reach = widest().stored.tables.shape().axial_taps / 2;
  if (reach == 0 || !widest().built || scans.front().acquisition().nothing_beyond_rows) {
    return rows;
  }
  return {std::min(rows.begin, active_rows().begin - reach), std::max(rows.end, active_rows().end + reach)};
}

Range Bed::seen_rows() const {
  const Index reach = widest().stored.tables.shape().axial_taps / 2;
  return clipped({active_rows().begin - reach, active_rows().end + reach}, reaching_past(scans.front().all_rows()));
}

void check_seams(std::span<const Bed> beds, std::span<const BedRows> rows, std::span<const Cut> cuts,
                 std::span<const double> gains) {
  for (std::size_t pair = 0; pair < beds.size() * beds.size(); ++pair) {
    const std::size_t one = pair / beds.size();
    const std::size_t other = pair % beds.size();
    const CountReview& own = beds[one].reviews.front();
    const CountReview& theirs = beds[other].reviews.front();
    // Of the rows that overlap; and of those that only touch, whose activity may well differ by more.
    std::array<std::array<double, 2>, 2> sums{};
    for (Index row = own.active_rows.begin;
         other < one && row < own.active_rows.end && beds[one].scanners.front().built; ++row) {
      const double slice =
          cuts[one].axes[2].first + static_cast<double>(row - rows[one].solved.begin) * cuts[one].axes[2].step;
      const double facing = (slice - cuts[other].axes[2].first) / cuts[other].axes[2].step +
                            static_cast<double>(rows[other].solved.begin);
      const double nearest = std::clamp(facing, static_cast<double>(theirs.active_rows.begin),
                                        static_cast<double>(theirs.active_rows.end - 1));
      if (const double gap = std::abs(facing - nearest); gap < 1.5) {
        auto& [counted, expected] = sums[gap < 0.1 ? 0 : 1];
        counted += counts_in(own, static_cast<double>(row));
        expected += counts_in(theirs, nearest) * gains[one] / gains[other];
      }
    }
    const bool overlaps = sums[0][0] + sums[0][1] > 0;
    const auto [counted, expected] = sums[overlaps ? 0 : 1];
    const Measurement& scan = beds[one].scans.front();
    const double events = (counted + expected) * static_cast<double>(scan.header.shape.views) /
                          (own.counts > 0 ? own.event : theirs.event);
    const double excess = std::abs(counted - expected) / (counted + expected) * 2 - 8 / std::sqrt(events);
    if (excess > (overlaps ? 0.08 : 0.5)) {
      scan.report(
          {Check::time, overlaps && excess > 0.3 ? Verdict::refusal : Verdict::warning,
           text("where it meets ", rows[other].name, ", it counts ", rounded(counted, 3), " a view, and that ",
                rounded(expected, 3), ", so the seam will ring: check their times per view and their positions")});
    }
  }
}

}  // namespace osem
