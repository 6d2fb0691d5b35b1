#include <iostream>

#include "data/physics/noise.hpp"
#include "data/physics/phantom.hpp"
#include "data/physics/table_builder.hpp"
#include "io/files.hpp"
#include "io/inputs.hpp"
#include "projector/projection.hpp"
#include "recon/model/geometry_overrides.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/recon.hpp"
#include "tools/flags/request.hpp"
#include "tools/output/image_output.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

// A SPECT scan of the chest, with a low-energy collimator.
constexpr ScanShape scan_shape{.slices = 64, .views = 96, .bins = 96};
constexpr double bin_size_mm = 4.42;
constexpr GeometryOptions orbit{.bin_size_mm = bin_size_mm, .radius_mm = 250, .arc_deg = 360};
constexpr GaussianResponse response{.sigma0_mm = 1.466, .slope = 0.0163};
constexpr Index subsets = 8;
constexpr std::uint64_t noise_seed = 1;

struct DemoOptions {
  std::optional<FilePath> folder;
  std::optional<FilePath> preview;
  bool force = false;
  BackendOptions running;
};

void declare_demo(Flags& flags, DemoOptions& options) {
  flags.add("--output-dir", "DIR", options.folder, parse_path,
            "Default: a new one, osem-demo or osem-demo-2 and so on");
  flags.add("--preview", "FILE.png", options.preview, parse_png, "Where to draw the image (default: DIR/image.png)");
  add_force_flag(flags, options.force);
  add_backend_flags(flags, options.running);
}

FilePath make_folder(const std::optional<FilePath>& chosen) {
  FilePath folder = chosen.value_or("osem-demo");
  std::error_code error;
  for (int number = 2; !chosen && exists(symlink_status(folder, error)); ++number) {
    folder = text("osem-demo-", number);
  }
  if (create_directories(folder, error); error) {
    throw InputError(folder.string(), ": cannot be made: ", error.message(), "; choose another with --output-dir");
  }
  return folder;
}

/// Always on the CPU, so that every back end reconstructs the same scan.
void simulate_chest(const ImageOutput& phantom_file, const OutputFile& scan_file, const BackendOptions& running) {
  const ScanGeometry geometry = apply_overrides({.slice_size_mm = bin_size_mm}, scan_shape.views, orbit);
  const Index side = scan_shape.bins;
  const Image phantom = make_phantom({scan_shape.slices, side, side});
  const Tables tables = build_tables({geometry, side, {side, side, bin_size_mm}, response});
  const auto projector = make_projector(
      tables, Subsets::interleaved(scan_shape.views, subsets),
      {.backend = Backend::cpu, .slices = scan_shape.slices, .threads = static_cast<int>(running.threads.value_or(0))});
  Buffer<float> counts = forward_project(*projector, phantom);
  add_poisson_noise(counts, noise_seed);
  phantom_file.write(phantom, {phantom.shape(), {bin_size_mm, bin_size_mm}}, Units::counts, {}, {});
  write_scan(scan_file, ScanView{scan_shape, {counts}, geometry},
             {{"noise_seed", Index{noise_seed}}, {"units", "counts"}});
  log::info("wrote ", scan_file.path().string());
}

Exit run_demo(const DemoOptions& options) {
  const FilePath folder = make_folder(options.folder);
  const FilePath picture = options.preview.value_or(folder / "image.png");
  Request recon;
  recon.study.beds = {scan_file(folder / "scan.h5")};
  recon.study.photopeaks.front().psf = response;
  recon.study.response.psf_mode = PsfMode::in_plane;
  recon.options.algorithm.subsets = subsets;
  recon.options.running = options.running;
  recon.output = {.image = folder / "image.h5", .preview = picture, .force = options.force};
  recon.no_mpi = true;
  recon.given = {{"scan", {recon.study.beds.front().name}, true},
                 {"psf", {text(response.sigma0_mm, ",", response.slope)}},
                 {"psf-mode", {to_word(PsfMode::in_plane)}},
                 {"subsets", {text(subsets)}}};
  const OutputRules rules{.replace = options.force};
  std::ignore = ImageOutput(recon.output.image, picture, rules);  // It is checked before simulating.
  simulate_chest({folder / "phantom.h5", std::nullopt, rules}, {folder / "scan.h5", Content::scan, rules},
                 options.running);
  const Exit status = run_recon(recon);
  std::cout << "Open " << picture.string() << " to see the reconstruction. To make it yourself, in " << folder.string()
            << ":\n  osem recon scan.h5 --psf " << response.sigma0_mm << ',' << response.slope
            << " --psf-mode 2d --subsets " << subsets << " -o mine.h5 --preview mine.png\n";
  return status;
}

}  // namespace

Command demo_command() {
  return make_command(
      {.name = "demo", .summary = "Simulate a scan, reconstruct it and draw the image", .example = "osem demo"},
      declare_demo, run_demo);
}

}  // namespace osem
