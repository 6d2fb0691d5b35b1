#include "tools/flags/recon_options.hpp"

#include "data/support/words.hpp"
#include "tools/flags/peak_options.hpp"
#include "tools/flags/shared_flags.hpp"
#include "recon/model/algorithm_choice.hpp"

namespace osem {
namespace {

Index parse_replicates(std::string_view word) {
  constexpr Index most = 100'000;
  const Index count = parse_count(word);
  if (count < 2 || count > most) {
    throw InputError("give a number of replicates from 2 to ", most, ", such as 100");
  }
  return count;
}

FilePath parse_html(std::string_view word) {
  const std::string name = lower_case(std::string(word));
  if (!name.ends_with(".html") && !name.ends_with(".htm")) {
    throw InputError("give a name that ends in .html");
  }
  return word;
}

void check_needs(bool given, const char* flag, bool has_other, const char* other) {
  if (given && !has_other) {
    throw InputError(flag, " has no effect without ", other, ": add that, or leave it out");
  }
}

}  // namespace

void add_recon_flags(Flags& flags, ReconOptions& options, const char* scans_help) {
  ResultOptions& results = options.results;
  flags.record_in(options.given);
  flags.add_many("scan", "FILE", options.scans, parse_path, scans_help).required = true;
  add_job_flags(flags, options.job);
  add_scaling_flags(flags, options.job.running);
  flags.group("Results");
  flags.add("--filter", "FWHM_MM", results.filter_fwhm_mm, parse_positive, "Smooth the image with a 3D Gaussian");
  flags.add("--uncertainty", "N", results.replicates, parse_replicates, "Standard deviations, from N replicates");
  flags.add("--seed", "S", results.seed, parse_seed, "For their random counts (default: 0)");
  flags.add("--roi", "LABELS", results.roi, parse_path, "Measure each region of this volume of labels");
}

void add_identifiers_flag(Flags& flags, bool& identifiers) {
  flags.add_switch("--identifiers", identifiers, "Name the patient and the files in every output").unrecorded();
}

void add_identifiers_flags(Flags& flags, ReconOutputOptions& options) {
  add_identifiers_flag(flags, options.identifiers);
  flags.add_switch("--report-identifiers", options.report_identifiers, "Name them in the report only").unrecorded();
}

void add_recon_output_flags(Flags& flags, ReconOutputOptions& options, bool required) {
  add_image_output_flags(flags, options, required);
  flags.add("--report", "FILE.html", options.report, parse_html, "Write a page to look through and file").unrecorded();
  add_identifiers_flags(flags, options);
  flags.add("--roi-csv", "FILE.csv", options.roi_csv, parse_path, "Default: beside the image, as NAME_roi.csv")
      .unrecorded();
  flags.add("--save-every", "N", options.save_every, parse_count, "Also save every Nth iteration's image").unrecorded();
}

void check_options(const ReconOptions& options) {
  const ReconOutputOptions& output = options.output;
  check_needs(options.results.seed.has_value(), "--seed", options.results.replicates.has_value(), "--uncertainty");
  check_needs(output.roi_csv.has_value(), "--roi-csv", options.results.roi.has_value(), "--roi");
  check_needs(output.report_identifiers, "--report-identifiers", output.report.has_value(), "--report");
  check_needs(output.save_every.has_value(), "--save-every", output.image.has_value(), "-o");
  if (options.scans.size() > 1 && (options.job.slices || output.save_every)) {
    throw InputError(options.job.slices ? "--slices" : "--save-every",
                     " is for one bed position: leave it out, or reconstruct each bed alone");
  }
  std::ignore = options_of_peaks(options.job);
  std::ignore = choose_algorithm(options.job.algorithm, {1, 1});
}

std::vector<FilePath> input_files(const ReconOptions& options) {
  std::vector<FilePath> files = options.scans;
  std::ranges::copy(input_files(options.job), std::back_inserter(files));
  std::ranges::copy(given_paths({options.results.roi}), std::back_inserter(files));
  return files;
}

}  // namespace osem
