// The order in which a job's defaults are chosen and its inputs are read.
#include <algorithm>
#include <cmath>

#include "data/metadata.hpp"
#include "data/support/stopwatch.hpp"
#include "recon/model/algorithm_choice.hpp"
#include "recon/model/attenuation_input.hpp"
#include "recon/model/beds.hpp"
#include "recon/model/image_input.hpp"
#include "recon/model/job.hpp"
#include "recon/model/region_input.hpp"
#include "recon/model/setting_words.hpp"
#include "recon/model/timing.hpp"
#include "recon/model/volume_grid.hpp"

namespace osem {
namespace {

/// One subset, of the views that BSREM would take.
Subsets all_at_once(Index views, std::optional<SubsetTable> table) {
  if (table) {
    table->rows = 1;
  }
  return Subsets::choose(views, 1, table);
}

Subsets choose_subsets(const Scanner& scanner, const std::optional<Index>& count, bool is_map, const Checks& checks) {
  const Index views = scanner.stored.tables.shape().views;
  Subsets subsets = about_file(scanner.file, [&] {
    return is_map ? all_at_once(views, scanner.stored.subsets) : Subsets::choose(views, count, scanner.stored.subsets);
  });
  if (!subsets.uses_each_view_once()) {
    checks.report(scanner.file.string(),
                  doubt(Check::tables, "/subsets does not use each of the ", subsets.views(),
                        " views once; it is followed as it is, so views that it leaves out are ignored"));
  }
  return subsets;
}

/// For tables from geometry: sets where the image starts, and returns the subsets that the sparsest bed bears.
std::optional<Index> suit_counts(std::span<const Bed> beds, double rows_a_slice, OsemOptions& algorithm) {
  std::optional<Index> subsets;
  std::vector<double> levels;
  for (const Bed& bed : beds) {
    const CountReview& first = bed.reviews.front();
    const TableShape& tables = bed.scanners.front().stored.tables.shape();
    if (!bed.scanners.front().built || !(first.counts > 0 && std::isfinite(first.counts))) {
      continue;
    }
    levels.push_back(first.counts / first.bins * static_cast<double>(tables.bins) /
                     static_cast<double>(tables.voxels()));
    double events_per_bin = 0;
    for (const CountReview& review : bed.reviews) {
      events_per_bin += review.counts > 0 ? review.counts / review.event / review.bins : 0;
    }
    subsets = std::min(subsets.value_or(tables.views), bearable_subsets(tables.views, events_per_bin));
  }
  if (!levels.empty()) {
    algorithm.start_level = std::ranges::max(levels) * rows_a_slice;
  }
  return subsets;
}

/// Chooses the slices that are saved, filtered and solved, and returns where each bed's rows lie among the last.
std::vector<Cut> choose_slices(Job& job, std::span<const Bed> beds, std::vector<BedRows>& rows,
                               const ReconOptions& options) {
  const Checks& checks = beds.front().scans.front().checks;
  for (const Bed& bed : beds) {
    const Measurement& scan = bed.scans.front();
    rows.push_back({scan.file.string(), bed.scanners.front().grid, bed.seen_rows(), bed.active_rows()});
  }
  VolumeGrid volume = plan_volume(rows, options.grid, checks);
  job.grid = volume.grid;
  job.algorithm = choose_algorithm(options.algorithm, job.grid.spacing);
  const Range all{0, job.grid.shape.slices};
  job.saved = about_file(rows.front().name, [&] { return select_slices(options.slices, all.end); });
  const std::optional<double> slice_mm = job.grid.spacing.slice_size_mm;
  const Index margin =
      options.results.filter_fwhm_mm && slice_mm ? filter_reach(*options.results.filter_fwhm_mm, *slice_mm) : 0;
  const Range known = spanning(all, {volume.measured.front().begin, volume.measured.back().end});
  job.kept = clipped({job.saved.begin - margin, job.saved.end + margin}, known);
  job.measured = volume.measured;
  job.shown = options.keep_unmeasured ? std::vector{known} : volume.measured;
  job.slices = volume.solved;
  if (volume.cuts.empty()) {
    const Bed& bed = beds.front();
    job.slices = bed.reaching_past(slices_to_compute(bed.widest(), job.kept, checks, job.algorithm.prior.beta > 0));
    rows.front().solved = job.slices;
  }
  if (beds.size() > 1) {
    checks.note(beds.size(), " bed positions make ", all.size(), " slices");
  }
  return std::move(volume.cuts);
}

void check_attenuation(const Measurement& scan, const Scanner& scanner, bool calibrates) {
  const bool is_corrected = scan.is_corrected("ATTN");
  if (is_corrected && scan.is_attenuated()) {
    scan.report(
        refusal(Check::attenuation, "its counts are corrected for attenuation already: leave out {ct} and {mu}"));
  }
  // Supplied tables may hold attenuation, and so may a PET scan's own factors.
  const bool may_be_held = !scanner.built || (scan.modality() == Modality::pet && scan.header.has_slice_normalization);
  if (calibrates && !scan.is_attenuated() && !scan.study.in_air && !may_be_held && !is_corrected) {
    scan.report(refusal(Check::attenuation,
                        "without attenuation, {calibration} gives a fraction of a body's activity: ",
                        "give {ct} or {mu}, or {mu} none for a source in air"));
  }
}

/// What a bed counts for a unit of the image, which is in the first one's counts.
double bed_gain(const Measurement& scan, const Calibration& own, const Calibration& first) {
  if ((own.exposure_s > 0) != (first.exposure_s > 0)) {
    scan.report(
        doubt(Check::time, "it and the first bed do not both give a time per view, so they are taken to be equal"));
  }
  return own.exposure_s > 0 && first.exposure_s > 0 ? own.exposure_s / first.exposure_s
                                                    : own.share_left / first.share_left;
}

/// A map with no position may be on the image's voxels, and not on the rows. This puts the two in one frame.
void place_on_rows(MuSource& mu, PatientGrid& rows, const Job& job, const Cut::Axis& z, Index first_row,
                   const Checks& checks) {
  const Placement own = mu.volume.placement.value_or(job.grid.placement().value_or(Placement{}));
  if (!rows.placement() || (mu.volume.placement && own.has_position) || mu.volume.image.shape() != job.grid.shape ||
      std::abs(length_of(own.steps_mm[2]) / job.grid.spacing.slice_size_mm.value_or(1) - 1) >= 0.01) {
    return;
  }
  PatientGrid grid = job.grid;
  if (!grid.axis.first_row_mm) {
    rows.axis.first_row_mm = Point{};
    const double row = static_cast<double>(first_row) - (static_cast<double>(job.slices.begin) + z.first) / z.step;
    grid.axis.first_row_mm = stepped({}, rows.placement().value_or(Placement{}).steps_mm[2], row);
  }
  mu.volume.image = align(mu.name, mu.volume, job.grid, {0, job.grid.shape.slices}, {}, checks).image;
  mu.volume.placement = grid.placement();
}

/// The map is placed and judged on the rows in `mapped`, which hold those that are solved for.
Corrections correct(const Measurement& scan, const Scanner& scanner, const std::optional<MuSource>& mu,
                    const BedRows& rows, Range mapped) {
  Corrections corrections = load_corrections(scan, scanner, mu, mapped, rows.active);
  corrections.slices = rows.solved;
  if (std::optional<Image>& map = corrections.mu_per_cm) {
    check_map_holds_counts(scan, rows.active, *map, mapped.begin, corrections.voxel_size_mm, corrections.geometry);
    map = cut(std::move(*map), within(rows.solved, mapped));
  }
  return corrections;
}

/// The study's beds, and the first photopeak's map if it is from a CT, which is read meanwhile.
struct Reviewed {
  std::vector<Bed> beds{};
  std::vector<std::optional<MuSource>> maps{};
};

Reviewed review_beds(std::span<const Measurement> scans, const ReconOptions& options, TableCache* cache) {
  const Measurement& first = scans.front();
  const Index count = std::ssize(scans);
  std::vector<std::optional<Bed>> beds(count);
  Reviewed reviewed;
  first.checks.in_order(count + (first.study.ct ? 1 : 0), options.running.tasks_at_once(), [&](Index index) {
    const Stopwatch stopwatch;
    if (index < count) {
      beds[index].emplace(scans[index], options, cache);
    } else {
      reviewed.maps.push_back(read_mu(first, {}));
    }
    first.checks.detail(index < count ? text("reviewing bed ", index + 1) : "reading the CT", " took ",
                        std::lround(stopwatch.milliseconds()), " ms");
  });
  for (std::optional<Bed>& bed : beds) {
    reviewed.beds.push_back(std::move(bed).value());
  }
  return reviewed;
}

/// The first photopeak's have their own names. What differs in the others starts with peak2_, bed2_ and so on.
Attributes peak_settings(std::span<const Peak> peaks) {
  Attributes all;
  for (const Peak& peak : peaks) {
    const std::string bed = peak.bed > 0 ? text("bed", peak.bed + 1, "_") : "";
    Attributes own = merged(merged(peak.scan.settings(peak.scan.time_slots().begin), peak.scanner.settings),
                            merged(peak.corrections.settings, peak.scatter.settings()));
    if (const std::optional<double>& sensitivity = peak.scan.peak.sensitivity) {
      own["sensitivity"] = *sensitivity;
    }
    for (const auto& [name, value] : own) {
      if (const auto first = all.find(name); first == all.end() || first->second != value) {
        all[text(bed, peak.number > 0 ? text("peak", peak.number + 1, "_") : "", name)] = value;
      }
    }
    if (peak.bed > 0) {
      all[bed + "scan"] = peak.scan.file.string();
      all["beds"] = peak.bed + 1;
    }
  }
  return all;
}

void record_settings(Job& job, const ReconOptions& options) {
  const Peak& first = job.peaks.front();
  const std::optional<SubsetTable>& table = first.scanner.stored.subsets;
  const bool follows_table =
      table && (job.algorithm.algorithm == Algorithm::map || table->rows.value_or(job.subsets()) == job.subsets());
  job.settings = merged(merged(describe(job.grid.spacing), peak_settings(job.peaks)),
                        merged(job.calibration.settings, algorithm_settings(job.algorithm)));
  job.settings.insert({{"slices", to_word(job.saved)},
                       {"subsets", job.subsets()},
                       {"subset_order", follows_table ? "/subsets" : "interleaved"}});
  if (runs_within(job.shown, job.kept) != std::vector{within(job.kept, job.kept)} && job.has_coupled_model()) {
    first.scan.checks.note("slices that face dead rows are solved for, but saved as 0 ({keep_unmeasured} saves them)");
    job.settings["unmeasured_slices"] = "set to 0";
  }
  if (job.algorithm.prior.beta > 0 && !job.grid.placement()) {
    first.scan.checks.note("the prior takes the voxels for cubes ({voxel_size} and {slice_size} change that)");
  }
  if (const std::optional<Index>& replicates = options.results.replicates) {
    job.settings.insert({{"replicates", *replicates}, {"seed", static_cast<Index>(options.results.seed.value_or(0))}});
  }
}

void add_volumes(Job& job, const ReconOptions& options) {
  if (const std::optional<VolumeInput>& initial = options.algorithm.initial) {
    job.initial = read_initial(*initial, job);
    job.settings["initial"] = initial->name;
  }
  if (const std::optional<VolumeInput>& mask = options.algorithm.mask) {
    job.mask = read_mask(*mask, job);
    job.settings["mask"] = mask->name;
  }
  if (const std::optional<double>& fwhm_mm = options.results.filter_fwhm_mm) {
    job.filter.emplace(*fwhm_mm, job.grid.cut(job.kept).shape, job.grid.spacing.voxel_size_mm,
                       job.grid.spacing.slice_size_mm);
    job.settings["filter_fwhm_mm"] = *fwhm_mm;
  }
  if (const std::optional<VolumeInput>& roi = options.results.roi) {
    job.regions = load_regions(*roi, job.grid, job.saved, runs_within(job.shown, job.saved), job.scan());
    job.settings["roi"] = roi->name;
  }
}

}  // namespace

Job load_job(std::span<const Measurement> scans, const ReconOptions& options, TableCache* cache) {
  Reviewed reviewed = review_beds(scans, options, cache);
  const std::vector<Bed>& beds = reviewed.beds;
  Job job;
  std::vector<BedRows> rows;
  const std::vector<Cut> cuts = choose_slices(job, beds, rows, options);
  const std::optional<Index> subsets =
      either(options.algorithm.subsets,
             suit_counts(beds, cuts.empty() ? 1 : 1 / std::abs(cuts[0].axes[2].step), job.algorithm));
  const bool is_map = job.algorithm.algorithm == Algorithm::map;

  std::vector<Calibration> calibrations;
  std::vector<double> gains;
  for (const Bed& bed : beds) {
    calibrations.push_back(calibrate(options.calibration, bed.scans.front(), bed.scanners.front(), job.grid.spacing,
                                     earliest_start(scans)));
    check_attenuation(bed.scans.front(), bed.scanners.front(), options.calibration.cps_per_mbq.has_value());
    gains.push_back(bed_gain(bed.scans.front(), calibrations.back(), calibrations.front()));
  }
  job.calibration = calibrations.front();

  // Beds that are joined have positions, so only the rows of a lone one need placing.
  const Bed& first = beds.front();
  std::vector<Scanner> placed = first.scanners;
  std::vector<std::optional<MuSource>>& maps = reviewed.maps;
  for (std::size_t number = 0; number < first.scans.size(); ++number) {
    if (number == maps.size()) {
      maps.push_back(read_mu(first.scans[number], placed[number].grid));
    }
    if (std::optional<MuSource>& mu = maps[number]; mu && !cuts.empty()) {
      place_on_rows(*mu, placed[number].grid, job, cuts.front().axes[2], rows.front().solved.begin,
                    first.scans[number].checks);
    }
  }

  std::vector<std::vector<Peak>> peaks(beds.size());
  scans.front().checks.in_order(std::ssize(beds), options.running.tasks_at_once(), [&](Index index) {
    const Bed& bed = beds[index];
    const Range mapped = cuts.empty() ? rows[index].solved : bed.reaching_past(bed.scans.front().all_rows());
    for (Index number = 0; number < std::ssize(bed.scans); ++number) {
      const Measurement& scan = bed.scans[number];
      const Scanner& scanner = bed.scanners[number];
      Peak& peak = peaks[index].emplace_back(
          Peak{scan,
               scanner,
               choose_subsets(scanner, subsets, is_map, scan.checks),
               correct(scan, index == 0 ? placed[number] : scanner, maps[number], rows[index], mapped),
               {scan, scanner, bed.reviews[number]},
               index,
               number,
               cuts.empty() ? std::nullopt : std::optional(cuts[index])});
      peak.corrections.weigh_views(
          calibrations[index].view_normalization, bed.reviews[number].dead_views, scan.acquisition().time_slots,
          gains[index] * scan.peak.sensitivity.value_or(1) / bed.scans.front().peak.sensitivity.value_or(1));
    }
  });
  for (std::vector<Peak>& own : peaks) {
    std::ranges::move(own, std::back_inserter(job.peaks));
  }
  check_seams(beds, rows, cuts, gains);
  if (job.peaks.front().scanner.built && !options.algorithm.iterations && !is_map) {
    job.algorithm.iterations = usual_iterations(job.subsets());
  }
  record_settings(job, options);
  add_volumes(job, options);
  for (const Measurement& scan : scans) {
    job.calibration.exam.is_clinical |= *scan.reads_clinical || scan.acquisition().exam.is_clinical;
  }
  return job;
}

}  // namespace osem
