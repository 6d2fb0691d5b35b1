#include "tools/flags/request.hpp"

#include <algorithm>

#include "recon/model/beds.hpp"
#include "tools/support/log.hpp"

namespace osem {

void check_request(const Request& request) {
  const auto check_needs = [](bool given, const char* flag, bool has_other, const char* other) {
    if (given && !has_other) {
      throw InputError(flag, " has no effect without ", other, ": add that, or leave it out");
    }
  };
  const OutputOptions& output = request.output;
  const ResultOptions& results = request.options.results;
  check_needs(output.roi_csv.has_value(), "--roi-csv", results.roi.has_value(), "--roi");
  check_needs(output.report_identifiers, "--report-identifiers", output.report.has_value(), "--report");
  check_needs(results.save_every.has_value(), "--save-every", output.image.has_value(), "-o");
  check_settings(request.study, request.options);
}

ReconOptions options_for_outputs(const Request& request) {
  ReconOptions options = request.options;
  options.results.evidence = request.output.report.has_value();
  options.results.likelihoods = log::shows(Level::detail);
  return options;
}

std::vector<FilePath> given_paths(std::initializer_list<std::optional<FilePath>> paths) {
  std::vector<FilePath> given;
  for (const std::optional<FilePath>& path : paths) {
    if (path) {
      given.push_back(*path);
    }
  }
  return given;
}

std::vector<FilePath> input_files(const Request& request) {
  std::vector<FilePath> files;
  const auto add = [&](const auto&... inputs) {
    const auto add_one = [&](const auto& input) {
      if (input && input->is_file && std::ranges::find(files, FilePath(input->name)) == files.end()) {
        files.emplace_back(input->name);
      }
    };
    (add_one(inputs), ...);
  };
  for (const ScanInput& bed : request.study.beds) {
    add(&bed);
  }
  for (const Photopeak& peak : request.study.photopeaks) {
    add(peak.tables, peak.measured_lsf, peak.mu, request.study.ct, std::get_if<ScanInput>(&peak.scatter));
    for (const ScatterWindow& window : peak.scatter_windows) {
      add(std::get_if<ScanInput>(&window));
    }
  }
  add(request.options.algorithm.initial, request.options.algorithm.mask, request.options.results.roi);
  return files;
}

}  // namespace osem
