#include "recon/model/beds.hpp"

#include <algorithm>

#include "recon/model/algorithm_choice.hpp"
#include "recon/model/calibration.hpp"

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
  std::ignore = choose_algorithm(options.algorithm, {1, 1});
}

std::vector<Measurement> open_beds(const Study& study, const ReconOptions& options, const Checks& checks) {
  check_settings(study, options);
  // Tables from geometry need the counts twice: to review them, and to solve.
  constexpr Index most_kept = Index{1} << 29;
  const Index keep_bytes = study.photopeaks.front().tables
                               ? 0
                               : std::min(most_kept, options.running.memory_limit.value_or(most_kept * 16) / 16);
  Study shared = study;
  if (study.ct) {
    shared.ct = read_once(*study.ct, std::ssize(study.beds) * std::ssize(study.photopeaks));
  }
  for (Photopeak& peak : shared.photopeaks) {
    peak.mu = peak.mu ? std::optional(read_once(*peak.mu, std::ssize(study.beds))) : std::nullopt;
  }
  std::vector<Measurement> beds;
  for (const ScanInput& input : study.beds) {
    beds.push_back(open_measurement(input, shared, checks, keep_bytes / std::ssize(study.beds)));
    if (beds.size() > 1) {
      compare_beds(beds.back(), beds.front());
    }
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
                                            static_cast<double>(grid.shape.ny) * voxel_mm}}));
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

}  // namespace osem
