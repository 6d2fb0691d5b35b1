#include "tools/model/examination.hpp"

#include <numeric>

#include "data/slices.hpp"
#include "io/metadata.hpp"
#include "tools/log.hpp"
#include "tools/model/region_input.hpp"
#include "tools/solving/piece_solving.hpp"

namespace osem {
namespace {

constexpr Index most_beds = 32;

/// What a count of this bed is worth, in those of the first.
double relative_scale(const Job& bed, const Job& first) {
  if (first.calibration.units == Units::becquerel_per_ml) {
    return bed.calibration.scale / first.calibration.scale;
  }
  const auto view_time = [](const Job& job) {
    const std::vector<double>& times = job.source().acquisition().view_duration_s;
    return times.empty() ? 0 : std::accumulate(times.begin(), times.end(), 0.0) / static_cast<double>(times.size());
  };
  if ((view_time(bed) > 0) != (view_time(first) > 0)) {
    log::warning(bed.source().file.string(),
                 ": it and the first bed do not both give a time per view, so they are taken to be equal");
  }
  return view_time(bed) > 0 && view_time(first) > 0 ? view_time(first) / view_time(bed) : 1;
}

}  // namespace

std::vector<ScanSource> open_beds(const ReconOptions& options, const Inputs& inputs) {
  if (std::ssize(options.scans) > most_beds) {
    throw InputError(text(options.scans.size()), " scans are given, but recon stitches at most ", most_beds,
                     " bed positions: for an image of each scan, use `osem batch`");
  }
  const Checks checks = log::checks(options.job.accepted);
  std::vector<ScanSource> sources;
  for (const FilePath& file : options.scans) {
    sources.push_back(open_scan(file, options.job.stack, inputs, checks));
    if (options.scans.size() > 1 && !sources.back().acquisition().axis.first_row_mm) {
      throw InputError(file.string(),
                       ": does not say where it is in the patient, so it cannot be stitched to other bed ",
                       "positions: for an image of each scan, use `osem batch`");
    }
    if (sources.back().time_slots() != sources.front().time_slots()) {
      throw InputError(file.string(), ": has ", sources.back().acquisition().time_slots,
                       " time slots but the first bed has ", sources.front().acquisition().time_slots,
                       ": choose one with --time-slot");
    }
  }
  return sources;
}

Examination::Examination(const ReconOptions& options, const std::vector<ScanSource>& sources, TableCache& cache) {
  const JobOptions& job = options.job;
  for (const ScanSource& source : sources) {
    beds_.push_back(load_job(job, source, &cache));
  }
  const Job& first = beds_.front();
  grid_ = first.grid().cut(first.kept);
  const Range shown{std::max(first.shown.begin, first.kept.begin), std::min(first.shown.end, first.kept.end)};
  if (shown.size() > 0) {
    measured_ = {within(shown, first.kept)};
  }
  if (beds_.size() > 1) {
    plan_stitching();
  }

  const ResultOptions& results = options.results;
  if (results.filter_fwhm_mm) {
    filter_.emplace(*results.filter_fwhm_mm, grid_.shape, grid_.spacing.voxel_size_mm, grid_.spacing.slice_size_mm);
    settings_["filter_fwhm_mm"] = *results.filter_fwhm_mm;
  }
  if (results.replicates) {
    settings_.insert({{"replicates", *results.replicates}, {"seed", static_cast<Index>(results.seed.value_or(0))}});
  }
  if (results.roi) {
    regions_ = load_regions(*results.roi, stitcher_ ? grid_ : first.grid(),
                            stitcher_ ? Range{0, grid_.shape.slices} : first.kept, measured_, first.source().file,
                            study(), first.source().inputs);
    settings_["roi"] = results.roi->string();
  }
}

void Examination::plan_stitching() {
  std::vector<Bed> beds;
  for (const Job& job : beds_) {
    const ScanSource& source = job.source();
    beds.push_back({source.file.string(), job.grid().shape, job.grid().placement(), job.active_rows,
                    relative_scale(job, beds_.front()), source.acquisition().study.frame_of_reference});
    if (beds.size() > 1) {
      settings_[text("bed", beds.size(), "_scan")] = source.file.string();
    }
  }
  const Stitcher& stitcher = stitcher_.emplace(std::move(beds));
  for (const std::string& warning : stitcher.warnings()) {
    log::warning(warning);
  }
  grid_ = {stitcher.shape(), grid_.spacing, stitcher.axis()};
  measured_ = stitcher.measured();
  settings_["beds"] = std::ssize(beds_);
  log::info(beds_.size(), " bed positions make ", grid_.shape.slices, " slices");
}

Attributes Examination::settings(Index time_slot) const {
  const Job& first = beds_.front();
  return merged(merged(describe(grid_.spacing), settings_), merged(first.source().settings(time_slot), first.settings));
}

Image Examination::finish(std::vector<Image> solved) const {
  const Job& first = beds_.front();
  Image image = stitcher_ ? stitcher_->stitch(solved) : calibrated(first, std::move(solved.front()), first.slices);
  if (stitcher_) {
    scale(image, first.calibration.scale);
  }
  filter(image);
  return image;
}

void Examination::filter(Image& image) const {
  if (filter_) {
    filter_->apply(image, measured_);
  }
}

std::optional<Image> Examination::mu_per_cm() const {
  std::vector<Image> maps;
  for (const Job& job : beds_) {
    if (const std::optional<Image>& mu = job.peaks.front().corrections.mu_per_cm) {
      maps.push_back(copy_slices(*mu, within(job.kept, job.slices)));
    }
  }
  if (maps.empty()) {
    return std::nullopt;
  }
  return stitcher_ ? stitcher_->stitch_unscaled(maps) : std::move(maps.front());
}

}  // namespace osem
