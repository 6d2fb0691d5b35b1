#include "tools/model/calibration.hpp"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <numeric>

#include "data/decay.hpp"
#include "tools/log.hpp"

namespace osem {
namespace {

constexpr double seconds_per_hour = 3600;

double half_life_s(const CalibrationOptions& options, const Study& study) {
  if (options.half_life_hours) {
    return *options.half_life_hours * seconds_per_hour;
  }
  if (const std::optional<Nuclide> nuclide = find_nuclide(study.nuclide())) {
    return nuclide->half_life_s;
  }
  throw InputError(
      study.nuclide().empty() ? "names no nuclide" : text("its nuclide, ", study.nuclide(), ", is unknown"),
      ", and --decay-to needs the half-life: give it with --half-life");
}

/// From the scan's start. A PET scanner takes all views at once.
std::vector<double> view_starts_s(const CalibrationOptions& options, const ScanSource& scan,
                                  const std::vector<double>& durations_s) {
  const Acquisition& acquisition = scan.acquisition();
  if (!acquisition.view_start_s.empty() && !options.view_time_s) {
    return acquisition.view_start_s;
  }
  std::vector<double> starts(durations_s.size());
  if (scan.modality() == Modality::pet) {
    return starts;
  }
  log::info("for decay, each head's views are taken to follow one another without a pause");
  const Index views_per_head = divide_up(std::ssize(starts), acquisition.heads);
  for (Index view = 1; view < std::ssize(starts); ++view) {
    const double previous_end = starts[view - 1] + durations_s[view - 1] * static_cast<double>(acquisition.time_slots);
    starts[view] = view % views_per_head == 0 ? 0 : previous_end;
  }
  return starts;
}

/// Turns each view's duration into the time that would give as many counts at the reference time's activity.
void allow_for_decay(std::vector<double>& exposures_s, const DecayTarget& reference, const CalibrationOptions& options,
                     const ScanSource& scan, Attributes& settings) {
  const Study& study = scan.acquisition().study;
  const double half_life = half_life_s(options, study);
  const double delay_s = seconds_between(reference.moment, study.start).value_or(0);
  const std::vector<double> starts = view_starts_s(options, scan, exposures_s);
  // A gated view lasts for all its time slots.
  const auto slots = static_cast<double>(scan.acquisition().time_slots);
  for (std::size_t view = 0; view < exposures_s.size(); ++view) {
    exposures_s[view] *= decay_factor(half_life, delay_s + starts[view], exposures_s[view] * slots);
  }
  log::info("decay is corrected to ", std::abs(delay_s) / seconds_per_hour, " h ", delay_s < 0 ? "after" : "before",
            " the scan's start, with a half-life of ", half_life / seconds_per_hour, " h");
  settings["half_life_s"] = half_life;
}

/// What the tables count in a view from a unit in the central voxel, in air. Built tables are scaled to make that 1.
double counts_per_unit(const Tables& tables) {
  const TableShape& shape = tables.shape();
  double sum = 0;
  for (Index view = 0; view < shape.views; ++view) {
    const Index entry = view * shape.voxels() + shape.ny / 2 * shape.nx + shape.nx / 2;
    const Index row = tables.u()[entry];
    const std::span<const float> axial = tables.lsf_axial().subspan(row * shape.axial_taps, shape.axial_taps);
    const double over_rows = axial.empty() ? 1 : std::accumulate(axial.begin(), axial.end(), 0.0);
    for (Index bin = 0; bin < shape.bins; ++bin) {
      sum += over_rows * tables.lsf_row(row)[tables.s()[entry] + bin] *
             bin_efficiency<double>(tables.normalization()[view * shape.bins + bin]);
    }
  }
  if (!(sum > 0)) {
    throw InputError("the tables do not see the central voxel, to which --calibration refers");
  }
  return sum / static_cast<double>(shape.views);
}

double becquerel_per_ml(double cps_per_mbq, double exposure_s, const ScanSource& scan, const System& system) {
  constexpr double bq_per_mbq = 1e6;
  constexpr double cubic_mm_per_ml = 1000;
  const VoxelSpacing& spacing = system.grid.spacing;
  if (!spacing.voxel_size_mm || !spacing.slice_size_mm) {
    throw InputError("--calibration needs the voxel's volume: give --voxel-size and --slice-size");
  }
  const double voxel_ml = *spacing.voxel_size_mm * *spacing.voxel_size_mm * *spacing.slice_size_mm / cubic_mm_per_ml;
  // A PET scanner's sensitivity is that of all its views together.
  const double views = scan.modality() == Modality::pet ? static_cast<double>(scan.header.shape.views) : 1;
  const double counts = views * (system.built ? 1 : counts_per_unit(system.stored.tables));
  return counts / (cps_per_mbq * exposure_s) * bq_per_mbq / voxel_ml;
}

void check_options(const CalibrationOptions& options) {
  if (!options.cps_per_mbq && (options.decay_to || options.view_time_s)) {
    throw InputError(options.decay_to ? "--decay-to" : "--view-time",
                     " has no effect without --calibration: add that, or leave it out");
  }
  if (options.half_life_hours && !options.decay_to) {
    throw InputError("--half-life has no effect without --decay-to: add that, or leave it out");
  }
}

}  // namespace

Calibration calibrate(const CalibrationOptions& options, const ScanSource& scan, const System& system) {
  check_options(options);
  std::vector<double> exposures_s = scan.acquisition().view_duration_s;
  if (options.view_time_s) {
    exposures_s.assign(scan.header.shape.views, *options.view_time_s);
  }
  Calibration calibration;
  if (exposures_s.empty() || !(std::ranges::min(exposures_s) > 0)) {
    if (options.cps_per_mbq) {
      throw InputError(scan.file.string(), ": gives no time per view, which --calibration needs: give --view-time");
    }
    return calibration;
  }
  const auto mean_s = [&] {
    return std::accumulate(exposures_s.begin(), exposures_s.end(), 0.0) / static_cast<double>(exposures_s.size());
  };
  const double view_time_s = mean_s();
  if (const auto [shortest, longest] = std::ranges::minmax(exposures_s); shortest < longest) {
    log::info("views last from ", shortest, " to ", longest, " s; each is weighted by its time");
  }
  if (options.decay_to) {
    about_file(scan.file,
               [&] { allow_for_decay(exposures_s, *options.decay_to, options, scan, calibration.settings); });
  }
  const double exposure_s = mean_s();
  if (const auto [least, most] = std::ranges::minmax(exposures_s); least < most) {
    std::ranges::transform(exposures_s, std::back_inserter(calibration.view_normalization),
                           [&](double own_s) { return exposure_s / own_s; });
  }
  if (options.cps_per_mbq) {
    calibration.units = Units::becquerel_per_ml;
    calibration.scale =
        about_file(system.file, [&] { return becquerel_per_ml(*options.cps_per_mbq, exposure_s, scan, system); });
    calibration.settings.insert({{"calibration_cps_per_mbq", *options.cps_per_mbq},
                                 {"view_time_s", view_time_s},
                                 {"bq_per_ml_per_count", calibration.scale}});
    log::info("calibration: ", *options.cps_per_mbq, " cps/MBq and ", view_time_s, " s a view make a count ",
              calibration.scale, " Bq/ml", options.decay_to ? "" : ", with no correction for decay");
  }
  return calibration;
}

}  // namespace osem
