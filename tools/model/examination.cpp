#include "tools/model/examination.hpp"

#include <numeric>

#include "data/metadata.hpp"
#include "data/slices.hpp"
#include "tools/flags/values.hpp"
#include "tools/log.hpp"
#include "tools/model/region_input.hpp"
#include "tools/model/timing.hpp"
#include "tools/solving/piece_solving.hpp"

namespace osem {
namespace {

constexpr Index most_beds = 32;

/// What a count of this bed is worth, in those of the first.
double relative_scale(const Job& bed, const Job& first) {
  const double own_s = bed.calibration.exposure_s;
  const double first_s = first.calibration.exposure_s;
  if ((own_s > 0) != (first_s > 0)) {
    bed.source().report(
        doubt(Check::time, "it and the first bed do not both give a time per view, so they are taken to be equal"));
  }
  return own_s > 0 && first_s > 0 ? first_s / own_s : 1;
}

/// With a filter, the slices that were asked for need their neighbours.
JobOptions with_filter_margin(const ReconOptions& options, const Measurement& source) {
  JobOptions job = options.job;
  const std::optional<double> row_mm = either(job.system.geometry.slice_size_mm, source.header.geometry.slice_size_mm);
  if (job.slices && options.results.filter_fwhm_mm && row_mm) {
    const Range asked = about_file(source.file, [&] { return select_slices(job.slices, source.all_rows().end); });
    const Index reach = filter_reach(*options.results.filter_fwhm_mm, *row_mm);
    job.slices = clipped({asked.begin - reach, asked.end + reach}, source.all_rows());
  }
  return job;
}

/// All take the subsets of the sparsest, so that they converge alike.
std::vector<Job> load_beds(JobOptions options, const std::vector<Measurement>& sources, TableCache& cache) {
  std::vector<Job> beds;
  const Measurement& first = sources.front();
  for (const Measurement& source : sources) {
    if (&source != &first) {
      compare_studies(source.file, source.acquisition().exam, first.file, first.acquisition().exam, source.checks);
      if (const auto own = source.energy_kev(), other = first.energy_kev();
          own && other && std::abs(*own / *other - 1) > 0.05) {
        source.report(refusal(Check::header, "counts photons of ", *own, " keV, but ", first.file.string(), " of ",
                              *other, " keV: give beds of one examination"));
      }
    }
    beds.push_back(load_job(options, source, &cache, earliest_start(sources)));
  }
  const auto subsets_of = [](const Job& job) { return job.subsets.count(); };
  options.algorithm.subsets = subsets_of(*std::ranges::min_element(beds, {}, subsets_of));
  for (std::size_t bed = 0; bed < beds.size(); ++bed) {
    if (subsets_of(beds[bed]) != options.algorithm.subsets) {
      beds[bed] = load_job(options, sources[bed], &cache, earliest_start(sources));
    }
  }
  return beds;
}

}  // namespace

std::vector<Measurement> open_beds(const ReconOptions& options, const Inputs& inputs) {
  if (std::ssize(options.scans) > most_beds) {
    throw InputError(text(options.scans.size()), " scans are given, but recon stitches at most ", most_beds,
                     " bed positions: for an image of each scan, use `osem batch`");
  }
  const Checks checks = log::checks(options.job.accepted);
  std::vector<Measurement> sources;
  for (const FilePath& file : options.scans) {
    sources.push_back(open_measurement(file, options.job.stack, inputs, checks));
    if (options.scans.size() > 1 && !sources.back().acquisition().axis.first_row_mm) {
      throw InputError(file.string(),
                       ": does not say where it is in the patient, so it cannot be stitched to other bed ",
                       "positions: for an image of each scan, use `osem batch`");
    }
    if (sources.back().time_slots() != sources.front().time_slots()) {
      throw InputError(file.string(), ": has ", sources.back().acquisition().time_slots,
                       " time slots but the first bed has ", sources.front().acquisition().time_slots,
                       ": choose one with {time_slot}");
    }
  }
  return sources;
}

Examination::Examination(const ReconOptions& options, const std::vector<Measurement>& sources, TableCache& cache) {
  beds_ = load_beds(with_filter_margin(options, sources.front()), sources, cache);
  const Job& first = beds_.front();
  saved_ = options.job.slices.value_or(first.kept);
  grid_ = first.grid().cut(saved_);
  measured_ = {within(clipped(first.shown, first.kept), first.kept)};
  settings_["slices"] = to_word(saved_);
  if (beds_.size() > 1) {
    plan_stitching();
  }

  const ResultOptions& results = options.results;
  if (results.filter_fwhm_mm) {
    filter_.emplace(*results.filter_fwhm_mm, stitcher_ ? grid_.shape : first.grid().cut(first.kept).shape,
                    grid_.spacing.voxel_size_mm, grid_.spacing.slice_size_mm);
    settings_["filter_fwhm_mm"] = *results.filter_fwhm_mm;
  }
  if (results.replicates) {
    settings_.insert({{"replicates", *results.replicates}, {"seed", static_cast<Index>(results.seed.value_or(0))}});
  }
  if (results.roi) {
    const std::vector<Range> measured =
        stitcher_ ? measured_ : std::vector{within(clipped(first.shown, saved_), saved_)};
    regions_ = load_regions(*results.roi, stitcher_ ? grid_ : first.grid(),
                            stitcher_ ? Range{0, grid_.shape.slices} : saved_, measured, first.source());
    settings_["roi"] = results.roi->string();
  }
}

void Examination::plan_stitching() {
  std::vector<Bed> beds;
  for (const Job& job : beds_) {
    const Measurement& source = job.source();
    beds.push_back({source.file.string(), job.grid().shape, job.grid().placement(), job.active_rows,
                    relative_scale(job, beds_.front()), source.acquisition().exam.frame_of_reference});
    if (beds.size() > 1) {
      settings_[text("bed", beds.size(), "_scan")] = source.file.string();
    }
  }
  const Stitcher& stitcher = stitcher_.emplace(std::move(beds));
  for (const std::string& warning : stitcher.warnings()) {
    beds_.front().source().checks.report("", doubt(Check::position, warning));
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
  for (std::size_t bed = 0; stitcher_ && bed < beds_.size(); ++bed) {
    solved[bed] = cut(std::move(solved[bed]), within(beds_[bed].kept, beds_[bed].slices));
  }
  Image image = stitcher_ ? stitcher_->stitch(solved) : calibrated(first, std::move(solved.front()), first.slices);
  if (stitcher_) {
    scale(image, first.calibration.scale);
  }
  filter(image);
  return stitcher_ ? image : cut(std::move(image), within(saved_, first.kept));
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
      maps.push_back(copy_slices(*mu, within(stitcher_ ? job.kept : saved_, job.slices)));
    }
  }
  if (maps.empty()) {
    return std::nullopt;
  }
  return stitcher_ ? stitcher_->stitch_unscaled(maps) : std::move(maps.front());
}

}  // namespace osem
