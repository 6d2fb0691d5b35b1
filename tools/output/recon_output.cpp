#include "tools/output/recon_output.hpp"

#include <tuple>

#include "data/metadata.hpp"
#include "data/support/side_by_side.hpp"
#include "io/csv/region_table.hpp"
#include "io/output/checksums.hpp"
#include "io/output/seal.hpp"
#include "tools/support/log.hpp"

namespace osem {

OutputNames::OutputNames(const Request& request, const std::string& suffix)
    : image(with_suffix(request.output.image, suffix)),
      preview(with_suffix(request.output.preview, suffix)),
      roi_csv(with_suffix(request.output.roi_csv, suffix)),
      report(with_suffix(request.output.report, suffix)) {
  if (image && request.options.results.replicates && !names_hdf5(*image)) {
    deviation = with_suffix(image, "_std");
  }
  if (request.options.results.roi && !roi_csv) {
    roi_csv = with_suffix(image, "_roi", ".csv");
  }
}

std::vector<FilePath> OutputNames::all() const { return given_paths({image, preview, deviation, roi_csv, report}); }

ReconOutput::ReconOutput(const Request& request, const OutputNames& names, const RunInputs& inputs, bool replace)
    : request_(&request),
      names_(names),
      rules_{inputs, replace, request.output.identifiers},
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
  const ResultOptions& results = request_->options.results;
  return !names_.image || !names_hdf5(*names_.image) || names_.all().size() > 1 || results.filter_fwhm_mm;
}

ImageOutput ReconOutput::iteration_output(Index iteration, Index iterations) const {
  return {with_suffix(names_.image, numbered_suffix("iter", iteration, iterations)), std::nullopt, rules_};
}

void ReconOutput::check_iterations(Index iterations) const {
  const std::optional<Index>& step = request_->options.results.save_every;
  // These may be too many to hold open.
  for (Index iteration = step.value_or(0); step && iteration <= iterations; iteration += *step) {
    std::ignore = iteration_output(iteration, iterations);
  }
}

void ReconOutput::write_iteration(Index iteration, Index iterations, const Volume& volume, Attributes settings) const {
  settings.erase("fingerprint");  // That is the final image's.
  iteration_output(iteration, iterations).write(volume, settings);
}

void ReconOutput::write(const Result& result, const std::vector<Timing>& timings) const {
  const Volume& volume = result.volume;
  const Image* deviation = result.deviation ? &*result.deviation : nullptr;
  const std::string table = roi_csv_ && result.regions ? region_csv(*result.regions) : "";
  Attributes settings = result.settings;
  if (!table.empty()) {
    settings[region_checksum_attribute] = hash_text(table);
  }
  const Index at_once = request_->options.running.tasks_at_once();
  // The files still appear in this order, and none after one that failed.
  std::future<std::string> page = started(
      [&] {
        return sealed_html(report_page(result, timings),
                           seal_label(find_text(settings, "fingerprint"), request_->output.names_in_report()));
      },
      report_ && at_once > 1);
  image_.write(volume, settings, deviation, at_once);
  if (deviation != nullptr && names_.deviation) {
    deviation_.write({*deviation, volume.placement, volume.units, volume.exam},
                     merged({{"content", "standard deviation"}}, settings));
  }
  if (!table.empty()) {
    roi_csv_->write(table);
    log::info("wrote ", roi_csv_->path().string());
  }
  if (report_) {
    report_->write(page.get());
    log::info("wrote ", report_->path().string());
  }
}

std::string ReconOutput::report_page(const Result& result, const std::vector<Timing>& timings) const {
  const Volume& volume = result.volume;
  const Evidence& evidence = result.evidence;
  const Index at_once = request_->options.running.tasks_at_once();
  const Index count = std::ssize(evidence.scans);
  std::vector<std::optional<Fit>> compared(count);
  side_by_side(count, at_once, [&](Index index) {
    const Explained& own = evidence.scans[index];
    compared[index] =
        compare_counts(own.name, own.scan, own.projected, own.tables.normalization(), own.first_row, count);
  });
  std::vector<Fit> fits;
  fits.reserve(count);
  for (std::optional<Fit>& fit : compared) {
    fits.push_back(std::move(fit).value());
  }
  fits.front().log_likelihoods = evidence.log_likelihoods;
  std::vector<Finding> findings = result.findings;
  std::ranges::for_each(findings, [](Finding& finding) { finding.words = log::with_flags(finding.words); });
  const std::string warnings = find_text(result.settings, "warnings");
  std::vector<FilePath> named = rules_.inputs.files();
  std::ranges::copy(names_.all(), std::back_inserter(named));
  // The page says these in its own way.
  Attributes settings = result.settings;
  settings.erase("warnings");
  settings.erase(identifiers_attribute);
  return report_html({.volume = {volume.image, volume.placement, volume.units, volume.exam},
                      .deviation = result.deviation ? &*result.deviation : nullptr,
                      .mu_per_cm = evidence.mu_per_cm ? &*evidence.mu_per_cm : nullptr,
                      .labels = evidence.labels ? &*evidence.labels : nullptr,
                      .regions = result.regions,
                      .acquisitions = evidence.acquisitions,
                      .fits = std::move(fits),
                      .settings = settings,
                      .warnings = warnings.empty() ? std::vector<std::string>() : split(warnings, '\n'),
                      .findings = findings,
                      .timings = timings,
                      .files = named,
                      .identifiers = request_->output.names_in_report(),
                      .tasks_at_once = at_once});
}

}  // namespace osem
