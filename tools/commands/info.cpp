#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "data/metadata.hpp"
#include "data/model.hpp"
#include "data/physics/energy_windows.hpp"
#include "data/placement.hpp"
#include "data/support/words.hpp"
#include "io/files.hpp"
#include "io/inputs.hpp"
#include "recon/model/count_review.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/lenient_checks.hpp"
#include "tools/flags/starting_command.hpp"
#include "tools/output/provenance.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

struct InfoOptions {
  FilePath file;
  std::optional<GridSize> size;
  bool as_config = false;
};

void declare_info(Flags& flags, InfoOptions& options) {
  flags.add("file", "FILE", options.file, parse_path, "Tables, a scan or an image").required = true;
  flags.add("--size", "N|NXxNY", options.size, parse_size, "The grid of tables that are stored flat");
  flags.add_switch("--as-config", options.as_config, "Print only a config file that repeats the run that made it");
}

template <class... Parts>
void print_row(const std::string& label, const Parts&... parts) {
  const auto part = []<class Part>(const Part& value) {
    if constexpr (std::is_floating_point_v<Part>) {
      return fmt::format("{:.9g}", value);
    } else {
      return text(value);
    }
  };
  std::cout << printable(text(fmt::format("  {:22} ", label), part(parts)...)) << '\n';
}

/// Takes the values piece by piece, so that a stack of any size fits in memory. Returns their sum.
template <class ReadSlices>
double print_values(const char* label, Index slices, Index slice_size, ReadSlices read_slices) {
  constexpr Index piece_values = Index{1} << 25;
  double total = 0;
  float lowest = INFINITY;
  float highest = -INFINITY;
  Index not_finite = 0;
  const auto add = [&](std::span<const float> values) {
    for (const float value : values) {
      if (!std::isfinite(value)) {
        ++not_finite;
        continue;
      }
      total += value;
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
  };
  const Index step = divide_up(piece_values, slice_size);
  for (Index begin = 0; begin < slices; begin += step) {
    read_slices(Range{begin, std::min(slices, begin + step)}, add);
  }
  print_row(label, total, " in all, from ", text(lowest), " to ", text(highest),
            not_finite > 0 ? text("; ", not_finite, " are NaN or infinite") : "");
  return total;
}

void print_known(const char* label, const std::string& value) {
  if (!value.empty()) {
    print_row(label, value);
  }
}

std::string span_of(std::span<const double> values, const char* unit) {
  if (values.empty()) {
    return {};
  }
  const auto [least, most] = std::ranges::minmax(values);
  return text(least, least < most ? text(" to ", most) : "", " ", unit);
}

/// Each run of evenly spaced views, which is usually a head's.
std::string describe_angles(std::span<const double> angles_deg) {
  constexpr double turn_deg = 360;
  constexpr double tolerance_deg = 0.01;
  constexpr int most_runs = 8;
  const auto step = [&](std::size_t view) { return std::remainder(angles_deg[view + 1] - angles_deg[view], turn_deg); };
  std::string runs;
  std::size_t first = 0;
  for (int run = 0; run < most_runs && first < angles_deg.size(); ++run) {
    std::size_t last = first;
    while (last + 1 < angles_deg.size() && std::abs(step(last) - step(first)) < tolerance_deg) {
      ++last;
    }
    runs += text(run > 0 ? "; " : "", angles_deg[first]);
    if (last > first) {
      runs += text(" to ", angles_deg[last], " degrees in steps of ", std::abs(step(first)),
                   step(first) < 0 ? ", cw" : ", ccw");
    }
    first = last + 1;
  }
  return first < angles_deg.size() ? span_of(angles_deg, "degrees, unevenly spaced") : runs;
}

void print_exam(const Exam& exam) {
  for (const Tracer& tracer : exam.tracers) {
    print_known("nuclide", tracer.nuclide);
    print_known("injected",
                text(tracer.activity_mbq ? text(*tracer.activity_mbq, " MBq ") : "", moment_text(tracer.injection)));
  }
  print_known("started", moment_text(exam.start));
  if (const std::optional<Moment>& to = exam.corrected_to) {
    print_row("decay corrected to", to->seconds ? moment_text(*to) : "the start");
  }
  print_known("tube voltage", exam.tube_kvp ? text(*exam.tube_kvp, " kVp") : "");
}

void print_checks(const Checks& checks) {
  const std::vector<Finding> findings = checks.findings();
  std::cout << (findings.empty() ? "" : "checks\n");
  for (const Finding& finding : findings) {
    const bool warns = finding.verdict == Verdict::warning;
    print_row(std::string(check_name(finding.check)), finding.verdict == Verdict::passed ? "passed: " + finding.words
                                                      : warns                            ? "warning"
                                                                                         : "recon refuses it");
    if (finding.verdict != Verdict::passed) {
      std::cout.flush();
      log::warning(finding.words);
    }
  }
}

void print_camera(const Acquisition& acquisition) {
  print_known("modality", acquisition.modality == Modality::unknown ? "" : to_word(acquisition.modality));
  print_known("scanner", acquisition.manufacturer + (acquisition.manufacturer.empty() ? "" : " ") + acquisition.model);
  print_known("collimator", acquisition.collimator_name);
  print_known("holes", acquisition.holes ? to_word(*acquisition.holes) + " mm" : "");
  print_known("heads", acquisition.modality == Modality::spect ? text(acquisition.heads) : "");
  print_known("time slots", acquisition.time_slots > 1 ? text(acquisition.time_slots) : "");
  print_known("time per view", span_of(acquisition.view_duration_s, "s"));
  print_exam(acquisition.exam);
}

/// Returns each window's counts.
std::vector<double> print_scan(const Measurement& scan) {
  const ScanShape& shape = scan.header.shape;
  const ScanGeometry& geometry = scan.header.geometry;
  const Acquisition& acquisition = scan.acquisition();
  std::cout << "scan\n";
  print_row("shape", shape.slices, " slices, ", shape.views, " views, ", shape.bins, " bins");
  print_known("bin size", geometry.bin_size_mm ? text(*geometry.bin_size_mm, " mm") : "");
  print_known("slice size", geometry.slice_size_mm ? text(*geometry.slice_size_mm, " mm") : "");
  print_known("angles", describe_angles(geometry.angles_deg));
  print_known("radius", span_of(geometry.radius_mm, "mm"));
  print_camera(acquisition);
  std::vector<double> counts;
  for (Index window = 0; window < std::ssize(acquisition.windows); ++window) {
    const EnergyWindow& energies = acquisition.windows[window];
    if (acquisition.windows.size() > 1 || !energies.ranges.empty()) {
      print_row(text("window ", window + 1), describe_energies(energies), energies.name.empty() ? "" : ", ",
                energies.name);
    }
    counts.push_back(print_values("counts", shape.slices, shape.views * shape.bins, [&](Range slices, const auto& add) {
      for (Index slot = 0; slot < acquisition.time_slots; ++slot) {
        add(scan.read(slices, {window, slot}).counts);
      }
    }));
  }
  const CountReview review = review_counts(scan, {.geometry = geometry, .built = !scan.header.has_tables});
  if (acquisition.from_scanner && acquisition.modality != Modality::pet) {
    print_row("active rows", to_word(review.active_rows));
  }
  return counts;
}

void print_tables(const StoredTables& stored) {
  const TableShape& shape = stored.tables.shape();
  std::cout << "tables\n";
  print_row("shape", shape.views, " views, ", shape.bins, " bins, ", shape.nx, "x", shape.ny, " voxels");
  print_row("LSF", shape.lsf_rows, " rows of ", shape.lsf_length,
            stored.tables.has_negative_lsf() ? ", with negative values" : "");
  print_row("dead bins", shape.views * shape.bins - std::ranges::count_if(stored.tables.normalization(), is_live));
  if (stored.subsets) {
    print_row("subsets", stored.subsets->rows ? text(*stored.subsets->rows) : "flat: give their number with --subsets");
  }
}

void print_placement(const Placement& placement) {
  const Point sizes_mm = voxel_sizes_mm(placement);
  print_row("voxels", text(sizes_mm[0], " x ", sizes_mm[1], " x ", sizes_mm[2]), " mm");
  print_row("first voxel",
            placement.has_position ? to_word(placement.origin_mm) + " mm (left, back, head)" : "no position given");
  print_row("slices run to the", placement.steps_mm[2][2] < 0 ? "feet" : "head");
}

void print_image(const FilePath& file, const FileSummary& summary, const Checks& checks) {
  // Only HDF5 can be read in part, and its attributes say the rest.
  const auto volume = summary.format == "HDF5" ? std::nullopt : std::optional(read_volume(file));
  const ImageShape shape = volume ? volume->image.shape() : read_image_header(file).shape;
  std::cout << "image\n";
  print_row("shape", shape.slices, " slices of ", shape.nx, "x", shape.ny, " voxels");
  if (volume) {
    if (volume->placement) {
      print_placement(*volume->placement);
    }
    print_known("units", find_text(describe(volume->units), "units"));
    print_exam(volume->exam);
    checks.report(file.string(), volume->findings);
  }
  print_values("values", shape.slices, shape.ny * shape.nx, [&](Range slices, const auto& add) {
    volume ? add(volume->image.values(slices)) : add(read_image(file, slices).values());
  });
}

void print_contents(const FileSummary& summary) {
  std::cout << summary.format << " file\n";
  for (const ArraySummary& array : summary.arrays) {
    print_row(array.name, extents_text(array.shape), " ", array.type);
  }
  std::cout << (summary.attributes.empty() ? "" : "attributes\n");
  for (const auto& attribute : without_runs(summary.attributes)) {
    std::visit([&](const auto& value) { print_row(attribute.first, value); }, attribute.second);
  }
}

void print_config(const RecordedRun& run, const char* indent) {
  for (const std::string& line : fields_of(run.config, "\n")) {
    std::cout << indent << printable(line) << '\n';
  }
}

/// Warns if it has changed. Returns whether it can still be read, or is not named.
bool check_input(const RecordedInput& input) {
  if (input.is_withheld()) {
    return true;
  }
  try {
    if (Checksums().of(input.file) != input.checksum) {
      log::warning(input.file.string(), ": has changed since it was used, so the same run may give another result");
    }
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void print_run(const char* heading, const std::optional<RecordedRun>& run) {
  if (!run) {
    return;
  }
  std::cout << heading << " osem " << printable(run->command) << '\n';
  print_config(*run, "  ");
  std::cout << (run->inputs.empty() ? "" : "from inputs with these checksums\n");
  for (const RecordedInput& input : run->inputs) {
    print_row(input.checksum, input.file.string(), check_input(input) ? "" : " (cannot be read now)");
  }
}

void print_as_config(const FilePath& file, const Attributes& attributes) {
  const std::optional<RecordedRun> run = find_run(attributes);
  if (!run) {
    throw InputError(file.string(), ": records no run of osem: leave out --as-config to see what it holds");
  }
  std::cout << printable(text("# Repeat with: osem ", run->command, " --config THIS_FILE -o OUTPUT")) << '\n'
            << printable("# Made by osem " + find_text(attributes, "osem_version")) << '\n';
  for (const RecordedInput& input : run->inputs) {
    std::cout << printable(text("# ", input.checksum, "  ", input.file.string())) << '\n';
    if (!check_input(input)) {
      log::warning(input.file.string(), ": cannot be read now: restore it, or mend its path in the config");
    }
  }
  print_config(*run, "");
}

Exit run_info(const InfoOptions& options) {
  const FileSummary summary = read_summary(options.file);
  if (options.as_config) {
    print_as_config(options.file, summary.attributes);
    return Exit::success;
  }
  print_contents(summary);
  print_run("made by", find_run(summary.attributes));
  print_run("first made by", find_origin(summary.attributes));
  TableHints hints{.size = options.size};
  std::string command;
  const Checks checks(every_check());
  std::shared_ptr<const ScanSource> source;
  if (summary.has_scan) {
    const Measurement scan = open_measurement(scan_file(options.file), {}, checks);
    source = scan.source;
    hints.scan = scan.header.shape;
    command = starting_command(scan, print_scan(scan), summary.has_tables);
  }
  if (summary.has_image) {
    print_image(options.file, summary, checks);
  }
  if (!summary.has_tables && !summary.has_scan && !summary.has_image) {
    throw InputError(options.file.string(), ": holds no tables (/U and /LSF), scan (/projections) or image (/image)");
  }
  try {
    if (summary.has_tables) {
      print_tables(source ? about_file(options.file, [&] { return source->read_tables(hints); })
                          : read_tables(options.file, hints));
    }
  } catch (const InputError& error) {
    if (!summary.has_flat_tables || options.size) {
      throw;
    }
    // They may be valid with the right scan or --size.
    log::warning(error.what());
  }
  print_checks(checks);
  if (!command.empty()) {
    std::cout << (summary.has_image ? "if it is a scan, start from" : "start from") << "\n  " << command << '\n';
  }
  return Exit::success;
}

}  // namespace

Command info_command() {
  return make_command({.name = "info", .summary = "Describe and check a file", .example = "osem info scan.h5"},
                      declare_info, run_info);
}

}  // namespace osem
