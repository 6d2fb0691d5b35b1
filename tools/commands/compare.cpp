#include <cmath>
#include <iostream>

#include "data/compare.hpp"
#include "io/files.hpp"
#include "io/inputs.hpp"
#include "recon/model/measurement.hpp"
#include "recon/model/patient_grid.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/lenient_checks.hpp"
#include "tools/flags/request.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

struct CompareOptions {
  FilePath got;
  FilePath want;
  std::optional<double> tolerance;
  Study stack;
  std::vector<Check> accepted;
};

void declare_compare(Flags& flags, CompareOptions& options) {
  flags.add("a", "FILE", options.got, parse_path, "An image or a scan").required = true;
  flags.add("b", "FILE", options.want, parse_path, "What it should be: errors are relative to this").required = true;
  flags.add("--tolerance", "ERROR", options.tolerance, parse_tolerance, "Exit with 1 if a slice's error is larger");
  add_stack_choice_flags(flags, options.stack);
  add_idle_accept_flag(flags, options.accepted);
}

struct Stack {
  std::string kind;
  Extents shape;
  Buffer<float> values;
};

Stack image_stack(const Image& image) {
  const ImageShape& shape = image.shape();
  return {"an image", {shape.slices, shape.ny, shape.nx}, {image.values().begin(), image.values().end()}};
}

Stack read_stack(const FilePath& file, const FileSummary& summary, const Study& choice) {
  if (!summary.has_scan) {
    return image_stack(read_image(file));
  }
  Measurement scan = open_measurement(scan_file(file), {}, lenient_checks());
  // The choice is for whichever of the two files offers one.
  scan.peak.window = scan.acquisition().windows.size() > 1 ? choice.photopeaks.front().window : std::nullopt;
  const Index slots = scan.acquisition().time_slots;
  if (slots > 1 && choice.time_slot.value_or(slots + 1) > slots) {
    throw InputError(file.string(), ": has ", slots, " time slots: choose one with --time-slot");
  }
  const ScanShape& shape = scan.header.shape;
  const StackIndex stack{scan.window(), slots > 1 ? choice.time_slot.value_or(1) - 1 : 0};
  return {"a scan", {shape.slices, shape.views, shape.bins}, scan.read(scan.all_rows(), stack).counts};
}

/// A on B's voxels. Images of one shape are compared as they are, unless both have a position.
std::pair<Stack, Stack> read_images(const CompareOptions& options) {
  Volume got = read_volume(options.got);
  const Volume want = read_volume(options.want);
  const Checks checks = lenient_checks();
  checks.report(options.got.string(), got.findings);
  checks.report(options.want.string(), want.findings);
  const ImageShape& shape = want.image.shape();
  if (got.units != want.units && got.units != Units::unknown && want.units != Units::unknown) {
    log::warning(options.got.string(), ": is not in the units of ", options.want.string());
  }
  if (!got.placement || !want.placement) {
    return {image_stack(got.image), image_stack(want.image)};
  }
  if (got.image.shape() == shape && got.placement->has_position && !want.placement->has_position) {
    got.placement->has_position = false;
  }
  compare_studies(options.got, got.exam, options.want, want.exam, checks);
  const Aligned aligned = align(options.got, std::move(got), shape, *want.placement, {}, checks);
  if (aligned.coverage) {
    log::info(options.got.string(), ": is resampled onto the voxels of ", options.want.string());
    if (std::ranges::min(aligned.coverage->values()) < 0.5F) {
      log::warning(options.got.string(), ": does not cover all of ", options.want.string(), ", and counts as 0 there");
    }
  }
  return {image_stack(aligned.image), image_stack(want.image)};
}

std::pair<Stack, Stack> read_both(const CompareOptions& options) {
  const FileSummary got = read_summary(options.got);
  const FileSummary want = read_summary(options.want);
  return got.has_image && want.has_image
             ? read_images(options)
             : std::pair{read_stack(options.got, got, options.stack), read_stack(options.want, want, options.stack)};
}

double largest_difference(std::span<const float> got, std::span<const float> want) {
  double largest = 0;
  for (std::size_t index = 0; index < got.size(); ++index) {
    const double difference = std::abs(static_cast<double>(got[index]) - want[index]);
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  }
  return largest;
}

Exit run_compare(const CompareOptions& options) {
  const auto [got, want] = read_both(options);
  if (got.kind != want.kind || got.shape != want.shape) {
    throw InputError(options.got.string(), ": is ", got.kind, " of ", extents_text(got.shape), " but ",
                     options.want.string(), " is ", want.kind, " of ", extents_text(want.shape),
                     ": compare files of one kind and shape");
  }
  const double worst = worst_slice_error(got.values, want.values, got.shape[0]);
  std::cout << "relative L2 error, worst slice  " << worst << '\n'
            << "relative L2 error, whole stack  " << worst_slice_error(got.values, want.values, 1) << '\n'
            << "largest absolute difference     " << largest_difference(got.values, want.values) << '\n';
  if (options.tolerance && worst > *options.tolerance) {
    throw std::runtime_error(text(options.got.string(), ": a slice is ", worst, " from ", options.want.string(),
                                  ", past the tolerance of ", *options.tolerance));
  }
  return Exit::success;
}

}  // namespace

Command compare_command() {
  return make_command({.name = "compare",
                       .summary = "Measure how far one image or scan is from another",
                       .example = "osem compare image.h5 phantom.h5"},
                      declare_compare, run_compare);
}

}  // namespace osem
