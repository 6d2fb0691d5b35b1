#include "tools/output/recon_output.hpp"

#include "io/files.hpp"
#include "io/region_table.hpp"
#include "tools/log.hpp"

namespace osem {

Results collect_results(const Examination& examination, Image image, std::optional<Uncertainty> uncertainty,
                        Attributes settings) {
  Results results{examination.placed(std::move(image)), std::move(settings)};
  if (const std::optional<Regions>& regions = examination.regions()) {
    results.regions =
        regions->table(results.volume.image, examination.units(), uncertainty ? uncertainty->regions : RegionSpread());
  }
  if (uncertainty) {
    results.deviation = std::move(uncertainty->deviation);
  }
  return results;
}

OutputNames::OutputNames(const ReconOptions& options, const std::string& suffix)
    : image(with_suffix(options.output.image, suffix)),
      preview(with_suffix(options.output.preview, suffix)),
      roi_csv(with_suffix(options.output.roi_csv, suffix)),
      report(with_suffix(options.output.report, suffix)) {
  if (image && options.results.replicates && !names_hdf5(*image)) {
    deviation = with_suffix(image, "_std");
  }
  if (options.results.roi && !roi_csv) {
    roi_csv = with_suffix(image, "_roi", ".csv");
  }
}

std::vector<FilePath> OutputNames::all() const { return given_paths({image, preview, deviation, roi_csv, report}); }

ReconOutput::ReconOutput(const ReconOptions& options, const OutputNames& names, bool replace)
    : options_(&options),
      names_(names),
      inputs_(input_files(options)),
      replace_(replace),
      image_({names.image, names.preview, replace}, inputs_),
      deviation_({.image = names.deviation, .force = replace}, inputs_) {
  if (names.roi_csv) {
    roi_csv_.emplace(*names.roi_csv, with_companions(inputs_), replace);
  }
  if (names.report) {
    report_.emplace(*names.report, with_companions(inputs_), replace);
  }
  // These may be too many to hold open.
  if (const std::optional<Index>& step = options.output.save_every) {
    for (Index iteration = *step; iteration <= options.job.algorithm.iterations.value_or(4); iteration += *step) {
      std::ignore = iteration_output(iteration);
    }
  }
}

bool ReconOutput::needs_whole_image() const {
  const ResultOptions& results = options_->results;
  return !names_.image || !names_hdf5(*names_.image) || names_.all().size() > 1 || results.filter_fwhm_mm;
}

ImageOutput ReconOutput::iteration_output(Index iteration) const {
  const std::string suffix = numbered_suffix("iter", iteration, options_->job.algorithm.iterations.value_or(4));
  return {{.image = with_suffix(names_.image, suffix), .force = replace_}, inputs_};
}

void ReconOutput::write_iteration(Index iteration, const Volume& volume, Attributes settings) const {
  settings["iterations_run"] = iteration;
  settings.erase("fingerprint");  // That is the final image's.
  iteration_output(iteration).write(volume, settings);
}

void ReconOutput::write(const Examination& examination, const Results& results,
                        const std::vector<std::string>& warnings, const std::vector<Timing>& timings) const {
  const Volume& volume = results.volume;
  const Image* deviation = results.deviation ? &*results.deviation : nullptr;
  image_.write(volume, results.settings, deviation);
  if (deviation != nullptr && names_.deviation) {
    deviation_.write({*deviation, volume.placement, volume.units, volume.study},
                     merged({{"content", "standard deviation"}}, results.settings));
  }
  if (roi_csv_ && results.regions) {
    write_region_csv(*roi_csv_, *results.regions);
    log::info("wrote ", roi_csv_->path().string());
  }
  if (!report_) {
    return;
  }
  const std::optional<Image> mu = examination.mu_per_cm();
  std::vector<Acquisition> acquisitions;
  for (const Job& bed : examination.beds()) {
    acquisitions.push_back(bed.source().acquisition());
  }
  std::vector<FilePath> files = with_companions(inputs_);
  std::ranges::copy(names_.all(), std::back_inserter(files));
  write_report(*report_, {.volume = {volume.image, volume.placement, volume.units, volume.study},
                          .deviation = deviation,
                          .mu_per_cm = mu ? &*mu : nullptr,
                          .labels = examination.regions() ? &examination.regions()->labels() : nullptr,
                          .regions = results.regions,
                          .acquisitions = acquisitions,
                          .fits = results.fits,
                          .settings = results.settings,
                          .warnings = warnings,
                          .timings = timings,
                          .files = files,
                          .identifiers = options_->output.report_identifiers});
  log::info("wrote ", report_->path().string());
}

}  // namespace osem
