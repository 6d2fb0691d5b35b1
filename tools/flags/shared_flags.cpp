#include "tools/flags/shared_flags.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "data/support/words.hpp"
#include "tools/flags/peak_options.hpp"
#include "recon/model/algorithm_choice.hpp"

namespace osem {
namespace {

DeviceChoice parse_device(std::string_view word) {
  constexpr Index most = 1023;
  if (lower_case(std::string(word)) == "all") {
    return {.all = true};
  }
  Index index = -1;
  if (std::from_chars(word.begin(), word.end(), index).ptr != word.end() || index < 0 || index > most) {
    throw InputError("give a GPU's index, from 0, or all");
  }
  return {.index = index};
}

/// 512M, 1.5G or 2GiB. The units are powers of 1024, however they are spelt.
Index parse_bytes(std::string_view word) {
  const std::string lower = lower_case(std::string(word));
  double amount = 0;
  std::string_view unit(std::from_chars(lower.data(), lower.data() + lower.size(), amount).ptr);
  unit.remove_prefix(unit.starts_with(' ') ? 1 : 0);
  unit.remove_suffix(unit.ends_with("ib") ? 2 : unit.ends_with('b') ? 1 : 0);
  const std::size_t power = unit.empty() ? 0 : std::string_view("?kmgt").find(unit);
  constexpr double kibi = 1024;
  constexpr double most = 1e18;
  const double bytes = amount * std::pow(kibi, static_cast<double>(power));
  if (unit.size() > 1 || unit == "?" || !(bytes >= 1 && bytes <= most)) {
    throw InputError("give an amount of memory, such as 512M or 1.5G");
  }
  return static_cast<Index>(bytes);
}

std::vector<Check> parse_checks(std::string_view words) {
  std::vector<Check> checks;
  for (const std::string_view word : split(words, ',')) {
    const auto found = std::ranges::find(all_checks(), lower_case(std::string(word)), &NamedCheck::name);
    if (found == all_checks().end()) {
      std::string names;
      for (const NamedCheck& check : all_checks()) {
        names += text(names.empty() ? "" : ", ", check.name);
      }
      throw InputError("give some of ", names);
    }
    checks.push_back(found->check);
  }
  return checks;
}

void allow_none(Flag& mu, AttenuationOptions& options) {
  mu.is_path = [](std::string_view word) { return lower_case(std::string(word)) != "none"; };
  mu.set = [&options, is_path = mu.is_path](std::string_view word) {
    options.none = !is_path(word);
    options.mu = options.none ? std::nullopt : std::optional(parse_path(word));
  };
}

void add_algorithm_flags(Flags& flags, AlgorithmOptions& options) {
  flags.group("Algorithm");
  flags.add("--iterations", "N", options.iterations, parse_repeats, "Default: about 100 updates; with --tables, 4");
  flags.add("--subsets", "M", options.subsets, parse_count, "Default: what the views and counts bear, or the tables'");
  flags.add("--initial", "IMAGE", options.initial, parse_path, "Start from this image (default: a uniform one)");
  flags.add("--algorithm", "osem|osl|bsrem", options.algorithm, parse_algorithm, "The last two take a prior");
  flags.add("--prior", "quadratic|rdp", options.prior, parse_prior, "Default: rdp");
  flags.add("--beta", "WEIGHT", options.beta, parse_tolerance, "The prior's weight");
  flags.add("--gamma", "G", options.gamma, parse_tolerance, "More keeps rdp's edges sharper (default: 2)");
  flags.add("--relaxation", "R", options.relaxation, parse_tolerance,
            "How fast bsrem's steps shrink (default: (subsets - 1) / 100)");
  flags.add("--mask", "IMAGE", options.mask, parse_path, "The image is 0 where this is");
  flags.add("--stop-change", "SHARE", options.stop_change, parse_positive, "Stop at so small a relative change");
}

void add_scatter_flags(Flags& flags, ScatterOptions& options) {
  flags.add("--scatter", "auto|none|tew|dew|FILE", options.source, parse_scatter,
            "Default: auto, from the file's windows");
  flags.add("--scatter-windows", "LOW,UP", options.windows, parse_windows,
            "Windows or files (default: those beside the peak)");
  flags.add("--scatter-factor", "K", options.dew_factor, parse_positive, "The k of dew (default: 0.5)");
  flags.add("--scatter-smoothing", "FWHM_MM", options.smoothing_fwhm_mm, parse_tolerance,
            "Default: what the counts need; 0 is none");
}

void add_calibration_flags(Flags& flags, CalibrationOptions& options) {
  flags.group("Activity");
  flags.add("--calibration", "CPS_PER_MBQ", options.cps_per_mbq, parse_positive, "One head's sensitivity; gives Bq/ml");
  flags.add("--view-time", "SECONDS", options.view_time_s, parse_positive, "Of one view (default: the scan's)");
  flags.add("--decay-to", "start|injection|TIME", options.decay_to, parse_decay_target,
            "Such as 09:30 or 2024-05-17T09:30");
  flags.add("--half-life", "HOURS", options.half_life_hours, parse_positive, "Default: that of the scan's nuclide");
}

}  // namespace

void add_scan_argument(Flags& flags, FilePath& scan) {
  flags.add("scan", "FILE", scan, parse_path, "The scan").required = true;
}

void add_slices_flag(Flags& flags, std::optional<Range>& slices) {
  flags.add("--slices", "A:B", slices, parse_range, "Only slices A to B - 1, counted from 0");
}

void add_accept_flag(Flags& flags, std::vector<Check>& accepted) {
  Flag& flag = flags.add("--accept", "CHECK,...", accepted, parse_checks, "Go on although these checks would refuse");
  flag.many = true;
  flag.set = [&accepted](std::string_view words) {
    std::ranges::copy(parse_checks(words), std::back_inserter(accepted));
  };
}

void add_force_flag(Flags& flags, bool& force) {
  flags.add_switch("--force", force, "Replace outputs that exist").unrecorded();
}

void add_image_output_flags(Flags& flags, ImageOutputOptions& options, bool required) {
  flags.add("-o,--output", "FILE", options.image, parse_path, "The image: .h5, .nii, .nii.gz, .hv, .h33 or .dcm")
      .unrecorded()
      .required = required;
  flags.add("--preview", "FILE.png", options.preview, parse_png, "Draw three slices and a maximum-intensity view")
      .unrecorded();
  add_force_flag(flags, options.force);
}

void add_stack_choice_flags(Flags& flags, StackOptions& options) {
  flags.add("--window", "INDEX|NNNkeV", options.window, parse_window, "Energy window: its number from 1, or an energy");
  flags.add("--time-slot", "N", options.time_slot, parse_count, "One time slot of a gated scan, counted from 1");
}

void add_stack_flags(Flags& flags, StackOptions& options) {
  flags.group("What was imaged");
  add_stack_choice_flags(flags, options);
  flags.add("--energy", "KEV", options.energy_kev, parse_positive, "Of the photons (default: the window's)");
  flags.add("--modality", "spect|pet", options.modality, parse_modality, "Default: the scan's, else spect");
}

void add_geometry_flags(Flags& flags, GeometryOptions& options) {
  flags.group("Geometry (each flag replaces what the scan says)");
  flags.add("--bin-size", "MM", options.bin_size_mm, parse_positive, "Width of a detector bin");
  flags.add("--slice-size", "MM", options.slice_size_mm, parse_positive, "From one detector row to the next");
  flags.add("--radius", "MM", options.radius_mm, parse_positive, "From the axis of rotation to the detector");
  flags.add("--start-angle", "DEGREES", options.start_angle_deg, parse_number, "Angle of the first view");
  flags.add("--arc", "DEGREES", options.arc_deg, parse_positive, "Space the views by arc / views");
  flags.add("--direction", "cw|ccw", options.direction, parse_direction, "Angles fall (cw) or rise (ccw)");
  flags.add("--centre", "BIN", options.centre_bin, parse_number, "Where the axis projects (default: (bins - 1) / 2)");
}

void add_building_flags(Flags& flags, SystemOptions& options) {
  ResponseOptions& response = options.response;
  flags.group("Detector response (one of the first four)");
  flags.add("--collimator", "NAME", response.collimator, parse_collimator,
            "A preset such as ge-megp, or none (default: the file's)");
  flags.add("--holes", "D,SEPTUM,LENGTH", response.holes, parse_holes, "Another collimator's holes, in mm");
  flags.add("--psf", "SIGMA0_MM,SLOPE", response.psf, parse_response, "A Gaussian of sigma0 + slope * depth");
  flags.add("--measured-lsf", "FILE.csv", response.measured, parse_path, "Line-source profiles at several distances");
  flags.add("--intrinsic-fwhm", "MM", response.intrinsic_fwhm_mm, parse_positive, "The crystal's own, at 140 keV");
  flags.add("--psf-mode", "3d|2d", response.mode, parse_psf_mode, "2d leaves out the axial response (default: 3d)");
  flags.group("Grid");
  flags.add("--size", "N|NXxNY", options.size, parse_size, "Voxels in a slice (default: the detector's width)");
  flags.add("--voxel-size", "MM", options.voxel_size_mm, parse_positive, "Side of a voxel (default: the bin size)");
  add_geometry_flags(flags, options.geometry);
}

void add_system_flags(Flags& flags, SystemOptions& options) {
  AttenuationOptions& attenuation = options.attenuation;
  flags.group("Tables from a file");
  flags.add("--tables", "FILE", options.tables, parse_path,
            "Default: those in the scan's file, else from its geometry");
  add_building_flags(flags, options);
  flags.group("Corrections");
  flags.add("--mu", "FILE|none", attenuation.mu, parse_path, "Attenuation map in 1/cm, or none for a source in air");
  allow_none(flags.find("--mu"), attenuation);
  flags.add("--ct", "FOLDER|FILE", attenuation.ct, parse_path, "CT in HU, to make the attenuation map from");
  flags.add("--mu-shift", "X,Y,Z", attenuation.shift_mm, parse_shift, "Move the map left, back and up, in mm");
}

void add_rows_flag(Flags& flags, std::optional<RowChoice>& rows) {
  flags.add("--active-rows", "A:B|auto|all", rows, parse_rows, "Detector rows within the crystal; others are dead");
}

void add_backend_flags(Flags& flags, BackendOptions& options) {
  flags.group("Running");
  flags.add("--backend", "NAME", options.backend, parse_backend, "auto (default), cuda, cpu or reference");
  flags.add("--threads", "N", options.threads, parse_threads, "CPU threads (default: every core)").unrecorded();
  flags.add("--device", "INDEX|all", options.device, parse_device, "Which GPU (default: 0)").unrecorded();
}

void add_scaling_flags(Flags& flags, BackendOptions& options) {
  flags.add("--memory-limit", "512M", options.memory_limit, parse_bytes, "Besides the tables (default: what is free)")
      .unrecorded();
  flags.add_switch("--no-mpi", options.no_mpi, "Under mpirun or srun, work alone").unrecorded();
}

void add_model_flags(Flags& flags, JobOptions& options) {
  add_stack_flags(flags, options.stack);
  flags.add("--sensitivity", "S1,S2", options.sensitivity, parse_positive, "Relative, for each of several --window");
  add_system_flags(flags, options.system);
  add_rows_flag(flags, options.active_rows);
  flags.add_switch("--keep-unmeasured", options.keep_unmeasured, "Save the slices that face dead rows, and not 0");
  add_scatter_flags(flags, options.scatter);
}

void add_job_flags(Flags& flags, JobOptions& options) {
  add_slices_flag(flags, options.slices);
  add_accept_flag(flags, options.accepted);
  add_algorithm_flags(flags, options.algorithm);
  add_model_flags(flags, options);
  allow_several_peaks(flags, options);
  add_calibration_flags(flags, options.calibration);
  add_backend_flags(flags, options.running);
}

}  // namespace osem
