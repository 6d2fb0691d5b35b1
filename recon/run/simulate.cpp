#include "recon/run/simulate.hpp"

#include "data/physics/noise.hpp"
#include "projector/projection.hpp"
#include "recon/model/corrections.hpp"
#include "recon/model/setting_words.hpp"

namespace osem {
namespace {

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

}  // namespace

Scanned::Scanned(const Study& study, const Checks& checks, const GridOptions& grid,
                 const std::function<GridDefaults(const Measurement& scan)>& defaults)
    : scan(study.beds.empty() ? Measurement{{}, {}, {}, study, study.photopeaks.front(), checks}
                              : open_measurement(study.beds.front(), study, checks)),
      scanner(load_scanner(scan, grid, defaults(scan))) {
  if (!scan.source) {
    scan.file = scanner.file;
    scan.header.shape = {scanner.grid.shape.slices, scanner.stored.tables.shape().views,
                         scanner.stored.tables.shape().bins};
  }
}

Simulation simulate(const VolumeInput& image, const VoxelSpacing& spacing, const Study& study,
                    const ReconOptions& options, std::optional<std::uint64_t> seed, Planner& planner,
                    const Checks& checks) {
  Volume volume = image.read();
  checks.report(image.name, volume.findings);
  PatientGrid own = nearest_grid(volume);
  own.spacing = volume.placement ? own.spacing : spacing;
  Scanned like(study, checks, options.grid, [&](const Measurement& scan) {
    GridDefaults defaults{GridSize{own.shape.ny, own.shape.nx}, own.spacing, own.shape.slices};
    if (scan.acquisition().axis.first_row_mm && own.axis.first_row_mm) {
      defaults.spacing.slice_size_mm = either(scan.header.geometry.slice_size_mm, own.spacing.slice_size_mm);
      defaults.slices = scan.header.shape.slices;
    }
    return defaults;
  });
  const Measurement& scan = like.scan;
  PatientGrid& grid = like.scanner.grid;
  if (!scan.acquisition().axis.first_row_mm && (own.axis.first_row_mm || !scan.source)) {
    grid.axis = own.axis;
  }
  const Range kept = about_file(image.name, [&] { return select_slices(options.slices, grid.shape.slices); });
  const Range slices = slices_to_compute(like.scanner, kept, checks);
  compare_studies(image.name, volume.exam, scan.file, scan.acquisition().exam, checks);
  const Image activity = align(image.name, std::move(volume), grid, slices, {}, checks).image;

  const Corrections corrections = projection_corrections(scan, like.scanner, slices);
  ScanArrays factors{.counts{}, .slice_normalization = read_slice_normalization(scan, grid.shape.slices, slices)};
  corrections.apply(factors);
  const auto projector = planner.plan_all_views(like.scanner.stored.tables, slices.size());
  ScanArrays arrays{.counts = about_file(image.name,
                                         [&] {
                                           return forward_project(*projector, activity, factors.slice_normalization,
                                                                  factors.attenuation.get());
                                         }),
                    .slice_normalization = read_slice_normalization(scan, grid.shape.slices, kept)};

  Attributes settings = merged(merged(like.scanner.settings, corrections.settings), planner.settings(*projector));
  settings.insert({{"image", image.name}, {"slices", to_word(kept)}, {"units", "counts"}});
  if (scan.source) {
    settings["like"] = scan.file.string();
  }
  if (seed) {
    about_file(image.name, [&] { add_poisson_noise(arrays.counts, *seed); });
    settings["noise_seed"] = static_cast<Index>(*seed);
  }
  const TableShape& tables = projector->tables().shape();
  const ScanShape shape{kept.size(), tables.views, tables.bins};
  ScanView view{
      .shape = shape,
      .spans{.counts =
                 std::span(arrays.counts).subspan(within(kept, slices).begin * shape.views * shape.bins, shape.size()),
             .slice_normalization = arrays.slice_normalization},
      .geometry = like.scanner.geometry,
      .acquisition = simulated(scan, grid.cut(kept), kept == slices)};
  return {std::move(arrays), std::move(view), std::move(settings)};
}

}  // namespace osem
