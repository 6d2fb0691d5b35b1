#include <fmt/core.h>

#include <iostream>

#include "data/compare.hpp"
#include "recon/run/validation.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/request.hpp"
#include "tools/output/reconstruction.hpp"
#include "tools/support/log.hpp"
#include "tools/support/progress_bar.hpp"

namespace osem {
namespace {

struct ValidateOptions {
  Request request;
  std::optional<Index> sample;
  double tolerance = accuracy_tolerance;
};

void declare_validate(Flags& flags, ValidateOptions& options) {
  flags.add("--sample", "N", options.sample, parse_count, "Slices for the reference (default: what fits in 30 s)");
  flags.add("--tolerance", "ERROR", options.tolerance, parse_tolerance, "Exit with 1 past this error (default: 1e-4)");
  add_scan_argument(flags, options.request.study);
  add_job_flags(flags, options.request);
}

void print_row(const std::string& check, std::initializer_list<std::string> cells) {
  std::cout << fmt::format("{:19}", check);
  for (const std::string& cell : cells) {
    std::cout << fmt::format("{:>13}", cell);
  }
  std::cout << '\n';
}

std::string list_slices(const Validation& result, const Job& job) {
  if (std::ssize(result.sampled) == job.slices.size()) {
    return "all";
  }
  return job.couples_slices()
             ? to_word(Range{result.sampled.front(), result.sampled.back() + 1}) + ", as a stack of their own"
             : extents_text(result.sampled);
}

Exit run_validate(const ValidateOptions& options) {
  if (options.request.options.running.backend == Backend::reference) {
    throw InputError("--backend reference would be compared with itself: give auto, cuda or cpu");
  }
  if (options.request.options.algorithm.algorithm == Algorithm::map) {
    throw InputError(
        "--algorithm map takes its own path on each back end, so its images agree only as far as they have converged: "
        "validate with --algorithm bsrem");
  }
  Planner planner(options.request.options.running, log::announce);
  const Job job = load_job(open_beds(options.request), options.request.options);
  const Validation result = validate(job, planner, options.sample, ProgressBar().advance());

  bool passed = true;
  const auto verdict = [&](double error) {
    passed = passed && error <= options.tolerance;
    return error <= options.tolerance ? "pass" : "FAIL";
  };
  const auto error_text = [](double error) { return fmt::format("{:.1e}", error); };
  const auto seconds_text = [](double seconds) { return fmt::format("{:.3f} s", seconds); };
  const auto print_comparison = [&](const char* check, const Comparison& comparison) {
    print_row(check, {error_text(comparison.error), verdict(comparison.error), seconds_text(comparison.fast_seconds),
                      seconds_text(comparison.reference_seconds),
                      fmt::format("{:.1f} x", comparison.reference_seconds / comparison.fast_seconds)});
  };
  std::cout << result.description << " against the reference on " << result.sampled.size() << " of "
            << job.slices.size() << " slices: " << list_slices(result, job) << "\n\n";
  print_row("check", {"worst error", "result", "time", "reference", "speed-up"});
  print_comparison("forward projection", result.forward);
  print_comparison("back projection", result.back);
  print_comparison("reconstruction", result.reconstruction);
  print_row("adjointness", {error_text(result.adjoint_error), verdict(result.adjoint_error)});
  std::cout << "\nThe tolerance is " << options.tolerance
            << ". Times are for the whole stack; the reference's are scaled from its slices.\n";
  if (!passed) {
    throw std::runtime_error(text(job.scan().file.string(), ": ", result.description, " is past the tolerance of ",
                                  options.tolerance, ": use another back end for this scan"));
  }
  return Exit::success;
}

}  // namespace

Command validate_command() {
  return make_command({.name = "validate",
                       .summary = "Check a fast back end against the reference",
                       .example = "osem validate scan.h5 --tables tables.h5 --sample 2"},
                      declare_validate, run_validate);
}

}  // namespace osem
