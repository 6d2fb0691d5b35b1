#include "tools/output/recon_output.hpp"

#include <tuple>

#include "data/metadata.hpp"
#include "io/csv/region_table.hpp"
#include "io/output/checksums.hpp"
#include "io/output/seal.hpp"
#include "tools/support/log.hpp"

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

ReconOutput::ReconOutput(const ReconOptions& options, const OutputNames& names, const RunInputs& inputs, bool replace)
    : options_(&options),
      names_(names),
      rules_{inputs, replace, options.output.identifiers},
      image_(names.image, names.preview, rules_),
      deviation_(names.deviation, std::nullopt, rules_) {
  if (names.roi_csv) {
    roi_csv_ = claim_table(*names.roi_csv, region_csv({}), inputs, replace);
  }
  if (names.report) {
    report_.emplace(*names.report, inputs, replace);
  }
}

std::vector<OutputFile*> ReconOutput::files() {
  std::vector<OutputFile*> all = image_.files();
  std::ranges::copy(deviation_.files(), std::back_inserter(all));
  all.insert(all.end(), {roi_csv_ ? &*roi_csv_ : nullptr, report_ ? &*report_ : nullptr});
  std::erase(all, nullptr);
  return all;
}

bool ReconOutput::needs_whole_image() const {
  const ResultOptions& results = options_->results;
  return !names_.image || !names_hdf5(*names_.image) || names_.all().size() > 1 || results.filter_fwhm_mm;
}

ImageOutput ReconOutput::iteration_output(Index iteration, Index iterations) const {
  return {with_suffix(names_.image, numbered_suffix("iter", iteration, iterations)), std::nullopt, rules_};
}

void ReconOutput::check_iterations(Index iterations) const {
  const std::optional<Index>& step = options_->output.save_every;
  if (step > iterations) {
    throw InputError("--save-every is ", *step, " but --iterations is ", iterations, ": give at most that");
  }
  // These may be too many to hold open.
  for (Index iteration = step.value_or(0); step && iteration <= iterations; iteration += *step) {
    std::ignore = iteration_output(iteration, iterations);
  }
}

void ReconOutput::write_iteration(Index iteration, Index iterations, const Volume& volume, Attributes settings) const {
  settings["iterations_run"] = iteration;
  settings.erase("fingerprint");  // That is the final image's.
  iteration_output(iteration, iterations).write(volume, settings);
}

void ReconOutput::write(const Examination& examination, const Results& results,
                        const std::vector<std::string>& warnings, const std::vector<Timing>& timings) const {
  const Volume& volume = results.volume;
  const Image* deviation = results.deviation ? &*results.deviation : nullptr;
  const std::string table = roi_csv_ && results.regions ? region_csv(*results.regions) : "";
  Attributes settings = results.settings;
  if (!table.empty()) {
    settings[region_checksum_attribute] = hash_text(table);
  }
  image_.write(volume, settings, deviation);
  if (deviation != nullptr && names_.deviation) {
    deviation_.write({*deviation, volume.placement, volume.units, volume.exam},
                     merged({{"content", "standard deviation"}}, settings));
  }
  if (!table.empty()) {
    roi_csv_->write(table);
    log::info("wrote ", roi_csv_->path().string());
  }
  if (report_) {
    report_->write(sealed_html(report_page(examination, results, warnings, timings),
                               seal_label(find_text(settings, "fingerprint"), options_->output.names_in_report())));
    log::info("wrote ", report_->path().string());
  }
}

std::string ReconOutput::report_page(const Examination& examination, const Results& results,
                                     const std::vector<std::string>& warnings,
                                     const std::vector<Timing>& timings) const {
  const Volume& volume = results.volume;
  const std::optional<Image> mu = examination.mu_per_cm();
  std::vector<Acquisition> acquisitions;
  for (const Job& bed : examination.beds()) {
    acquisitions.push_back(bed.source().acquisition());
  }
  std::vector<FilePath> named = rules_.inputs.files();
  std::ranges::copy(names_.all(), std::back_inserter(named));
  // The page says these in its own way.
  Attributes settings = results.settings;
  settings.erase("warnings");
  settings.erase(identifiers_attribute);
  return report_html({.volume = {volume.image, volume.placement, volume.units, volume.exam},
                      .deviation = results.deviation ? &*results.deviation : nullptr,
                      .mu_per_cm = mu ? &*mu : nullptr,
                      .labels = examination.regions() ? &examination.regions()->labels() : nullptr,
                      .regions = results.regions,
                      .acquisitions = acquisitions,
                      .fits = results.fits,
                      .settings = settings,
                      .warnings = warnings,
                      .findings = examination.beds().front().source().checks.findings(),
                      .timings = timings,
                      .files = named,
                      .identifiers = options_->output.names_in_report()});
}

}  // namespace osem
