#include "data/physics/noise.hpp"
#include "io/files.hpp"
#include "projector/projection.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/recon_options.hpp"
#include "tools/flags/shared_flags.hpp"
#include "tools/support/log.hpp"
#include "recon/model/corrections.hpp"
#include "recon/model/scanner.hpp"
#include "tools/output/provenance.hpp"
#include "recon/run/planner.hpp"

namespace osem {
namespace {

struct ProjectOptions {
  std::vector<GivenFlag> given;
  FilePath image;
  FilePath output;
  bool force = false;
  bool identifiers = false;
  std::vector<Check> accepted;
  std::optional<Range> slices;
  std::optional<FilePath> like;
  std::optional<std::uint64_t> noise_seed;
  StackOptions stack;
  SystemOptions system;
  std::optional<RowChoice> active_rows;
  BackendOptions running;
};

void declare_project(Flags& flags, ProjectOptions& options) {
  flags.record_in(options.given);
  flags.add("image", "FILE", options.image, parse_path, "The image").required = true;
  flags.add("-o,--output", "FILE", options.output, parse_path, "Where to save the scan").unrecorded().required = true;
  add_force_flag(flags, options.force);
  add_identifiers_flag(flags, options.identifiers);
  add_accept_flag(flags, options.accepted);
  flags.add("--like", "SCAN", options.like, parse_path, "Take this scan's geometry and /slice_normalization");
  flags.add("--noise", "SEED", options.noise_seed, parse_seed, "Draw Poisson counts with this seed");
  add_slices_flag(flags, options.slices);
  add_stack_flags(flags, options.stack);
  add_system_flags(flags, options.system);
  add_rows_flag(flags, options.active_rows);
  add_backend_flags(flags, options.running);
}

/// An image and a scan that both have a position are matched by it. Otherwise slice k faces row k.
System system_for(const Volume& volume, const ProjectOptions& options, const std::optional<Measurement>& like) {
  PatientGrid own = nearest_grid(volume);
  if (!volume.placement) {
    own.spacing = read_image_header(options.image).spacing;
  }
  const bool scan_is_placed = like && like->acquisition().axis.first_row_mm;
  GridDefaults defaults{GridSize{own.shape.ny, own.shape.nx}, own.spacing, own.shape.slices};
  if (scan_is_placed && own.axis.first_row_mm) {
    defaults.spacing.slice_size_mm = either(like->header.geometry.slice_size_mm, own.spacing.slice_size_mm);
    defaults.slices = like->header.shape.slices;
  }
  System system = load_system(options.system, like, defaults);
  if (!scan_is_placed && (own.axis.first_row_mm || !like)) {
    system.grid.axis = own.axis;
  }
  return system;
}

Buffer<float> read_slice_normalization(const Measurement& like, Index image_slices, Range slices) {
  if (!like.header.has_slice_normalization) {
    return {};
  }
  if (like.header.shape.slices != image_slices) {
    throw InputError(like.file.string(), ": /slice_normalization has ", like.header.shape.slices,
                     " slices but the image has ", image_slices, ": give an image of the same stack");
  }
  return like.read(slices, {}).slice_normalization;
}

/// The scan that stands in for `--like` when only tables describe the scanner.
Measurement bare_scan(const ProjectOptions& options, const System& system, const Checks& checks) {
  const TableShape& shape = system.stored.tables.shape();
  return {.file = system.file,
          .header{.shape{system.grid.shape.slices, shape.views, shape.bins}},
          .choice = options.stack,
          .checks = checks};
}

/// One window and time slot of the scan's, with no crystal's edge to look for.
Acquisition simulated(const Measurement& like, const PatientGrid& grid, bool is_whole) {
  const Index window = like.has_window() ? like.window() : 0;
  const Index slot = like.time_slots().begin;
  Acquisition acquisition = only_stacks(like.acquisition(), {window, window + 1}, {slot, slot + 1});
  if (!like.has_window()) {
    acquisition.windows = {EnergyWindow{}};
  }
  acquisition.nothing_beyond_rows = is_whole;
  acquisition.modality = like.modality();
  acquisition.from_scanner = false;
  acquisition.axis = grid.axis;
  return acquisition;
}

Exit run_project(const ProjectOptions& options) {
  const log::Recording recording(log::Recording::Mode::copy);
  const Checks checks = log::checks(options.accepted);
  const RunInputs inputs(input_files(options.system, {options.image, options.like}));
  const OutputFile output(options.output, Content::scan, {inputs, options.force, options.identifiers});
  Planner planner(options.running);
  Volume volume = read_volume(options.image);
  checks.report(options.image.string(), volume.findings);
  const auto like =
      options.like ? std::optional(open_measurement(*options.like, options.stack, {}, checks)) : std::nullopt;
  const System system = system_for(volume, options, like);
  const Measurement source = like ? *like : bare_scan(options, system, checks);
  const Range kept = about_file(options.image, [&] { return select_slices(options.slices, system.grid.shape.slices); });
  const Range slices = slices_to_compute(system, kept);
  compare_studies(options.image, volume.exam, source.file, source.acquisition().exam, checks);
  const Image image = align(options.image, std::move(volume), system.grid, slices, {}, checks).image;
  const Corrections corrections = projection_corrections(options.system, options.active_rows, source, system, slices);
  ScanArrays arrays{.counts{},
                    .slice_normalization = read_slice_normalization(source, system.grid.shape.slices, slices)};
  corrections.apply(arrays);

  const TableShape& shape = system.stored.tables.shape();
  const auto projector = planner.plan_all_views(system.stored.tables, slices.size());
  arrays.counts = about_file(options.image, [&] {
    return forward_project(*projector, image, arrays.slice_normalization, arrays.attenuation.get());
  });
  Attributes settings = merged(merged(system.settings, corrections.settings), planner.settings(*projector));
  settings.insert({{"image", options.image.string()}, {"slices", to_word(kept)}, {"units", "counts"}});
  settings.merge(provenance("project", options.given, inputs));
  if (options.like) {
    settings["like"] = options.like->string();
  }
  if (options.noise_seed) {
    about_file(options.image, [&] { add_poisson_noise(arrays.counts, *options.noise_seed); });
    settings["noise_seed"] = static_cast<Index>(*options.noise_seed);
  }

  // Like a measured scan, it holds neither attenuation nor dead rows as factors.
  const Buffer<float> slice_normalization = read_slice_normalization(source, system.grid.shape.slices, kept);
  const ScanShape kept_shape{kept.size(), shape.views, shape.bins};
  const auto counts =
      std::span(arrays.counts).subspan(within(kept, slices).begin * shape.views * shape.bins, kept_shape.size());
  write_scan(output,
             ScanView{.shape = kept_shape,
                      .spans{.counts = counts, .slice_normalization = slice_normalization},
                      .geometry = system.geometry,
                      .acquisition = simulated(source, system.grid.cut(kept), kept == slices)},
             with_warnings(settings, recording.warnings()));
  log::info("wrote ", output.path().string());
  return Exit::success;
}

}  // namespace

Command project_command() {
  return make_command({.name = "project",
                       .summary = "Project an image into a scan",
                       .example = "osem project phantom.h5 --tables tables.h5 --noise 1 -o simulated.h5"},
                      declare_project, run_project);
}

}  // namespace osem
