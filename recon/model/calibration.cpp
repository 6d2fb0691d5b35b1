#include "recon/model/calibration.hpp"

#include <algorithm>
#include <numeric>

#include "recon/model/timing.hpp"

namespace osem {
namespace {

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
    throw InputError("the tables do not see the central voxel, to which {calibration} refers");
  }
  return sum / static_cast<double>(shape.views);
}

double becquerel_per_ml(double cps_per_mbq, double exposure_s, const Measurement& scan, const Scanner& scanner,
                        const VoxelSpacing& spacing) {
  constexpr double bq_per_mbq = 1e6;
  constexpr double cubic_mm_per_ml = 1000;
  if (!spacing.voxel_size_mm || !spacing.slice_size_mm) {
    throw InputError("{calibration} needs the voxel's volume: give {voxel_size} and {slice_size}");
  }
  const double voxel_ml = *spacing.voxel_size_mm * *spacing.voxel_size_mm * *spacing.slice_size_mm / cubic_mm_per_ml;
  // A PET scanner's sensitivity is that of all its views together.
  const double views = scan.modality() == Modality::pet ? static_cast<double>(scan.header.shape.views) : 1;
  const double counts = views * (scanner.built ? 1 : counts_per_unit(scanner.stored.tables));
  return counts / (cps_per_mbq * exposure_s) * bq_per_mbq / voxel_ml;
}

void check_options(const CalibrationOptions& options) {
  if (!options.cps_per_mbq && (options.decay_to || options.view_time_s)) {
    throw InputError(options.decay_to ? "{decay_to}" : "{view_time}",
                     " has no effect without {calibration}: add that, or leave it out");
  }
  if (options.half_life_hours && !options.decay_to) {
    throw InputError("{half_life} has no effect without {decay_to}: add that, or leave it out");
  }
}

}  // namespace

Calibration calibrate(const CalibrationOptions& options, const Measurement& scan, const Scanner& scanner,
                      const VoxelSpacing& spacing, const std::optional<Moment>& first_start) {
  check_options(options);
  Exposures exposures = find_exposures(options, scan, first_start);
  Calibration calibration{
      .share_left = exposures.share_left, .exam = std::move(exposures.exam), .settings = std::move(exposures.settings)};
  const std::vector<double>& seconds = exposures.seconds;
  if (seconds.empty()) {
    if (options.cps_per_mbq) {
      throw InputError(scan.file.string(), ": gives no time per view, which {calibration} needs: give {view_time}");
    }
    return calibration;
  }
  const Index timed = std::ranges::count_if(seconds, [](double own_s) { return own_s > 0; });
  const double exposure_s = std::accumulate(seconds.begin(), seconds.end(), 0.0) / static_cast<double>(timed);
  calibration.exposure_s = exposure_s;
  if (const auto [least, most] = std::ranges::minmax(seconds); least < most) {
    std::ranges::transform(seconds, std::back_inserter(calibration.view_normalization),
                           [&](double own_s) { return own_s > 0 ? exposure_s / own_s : 0; });
  }
  if (options.cps_per_mbq) {
    calibration.units = Units::becquerel_per_ml;
    calibration.scale = about_file(
        scanner.file, [&] { return becquerel_per_ml(*options.cps_per_mbq, exposure_s, scan, scanner, spacing); });
    calibration.settings.insert({{"calibration_cps_per_mbq", *options.cps_per_mbq},
                                 {"view_time_s", exposures.view_time_s},
                                 {"bq_per_ml_per_count", calibration.scale}});
    scan.checks.note("calibration: ", *options.cps_per_mbq, " cps/MBq and ", exposures.view_time_s,
                     " s a view make a count ", calibration.scale, " Bq/ml",
                     calibration.exam.corrected_to ? "" : ", with no correction for decay");
  }
  return calibration;
}

}  // namespace osem
