// The flags that request.hpp declares.
#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/inputs.hpp"
#include "tools/flags/request.hpp"

namespace osem {
namespace {

DeviceChoice parse_device(const Value& value) {
  constexpr Index most = 1023;
  const DeviceChoice choice{value.whole(), lower_case(value.word()) == "all"};
  if (!choice.all && !(choice.index >= 0 && choice.index <= most)) {
    throw InputError("give a GPU's index, from 0, or all");
  }
  return choice;
}

Index parse_threads(const Value& value) { return parse_whole(value, 1, 1024); }

Index parse_replicates(const Value& value) {
  constexpr Index most = 100'000;
  if (!(value.whole() >= 2 && value.whole() <= most)) {
    throw InputError("give a number of replicates from 2 to ", most, ", such as 100");
  }
  return parse_count(value);
}

FilePath parse_html(const Value& value) {
  if (const std::string name = lower_case(value.word()); !name.ends_with(".html") && !name.ends_with(".htm")) {
    throw InputError("give a name that ends in .html");
  }
  return value.word();
}

Input<Response> parse_profiles(const Value& value) { return response_file(parse_path(value)); }

/// The first stands for none.
std::variant<std::monostate, VolumeInput> parse_mu(const Value& value) {
  if (lower_case(value.word()) == "none") {
    return {};
  }
  return parse_volume(value);
}

/// 512M, 1.5G or 2GiB. The units are powers of 1024, however they are spelt.
Index parse_bytes(const Value& value) {
  const std::string lower = lower_case(value.word());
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

std::vector<Check> parse_checks(const Value& value) {
  std::vector<Check> checks;
  for (const Value& part : value.parts()) {
    const auto found = std::ranges::find(all_checks(), lower_case(part.word()), &NamedCheck::name);
    if (found == all_checks().end()) {
      std::vector<std::string> names;
      std::ranges::transform(all_checks(), std::back_inserter(names), [](auto check) { return text(check.name); });
      throw InputError("give some of ", joined(names, ", "));
    }
    checks.push_back(found->check);
  }
  return checks;
}

/// Declares the flags that are given once for each photopeak, in the order of --window.
struct PeakFlags {
  enum class Given { with_commas, for_each, or_once_for_all };

  template <class Parsed, class Take>
  void add_each(const char* name, const char* value_name, Parsed (*parse)(const Value&), Given given, const char* help,
                Take take) const {
    std::vector<Photopeak>& peaks = study.photopeaks;
    const auto set = [&peaks, name, given, take](const Parsed& own, std::size_t index, std::size_t count) {
      peaks.resize(name == std::string_view("--window") ? count : peaks.size());
      if (count > 1 && peaks.size() == 1) {
        throw InputError(name, " has ", count, " values, but there is one photopeak: give it once");
      }
      if (count != peaks.size() && (count > 1 || given != Given::or_once_for_all)) {
        throw InputError(name, " has ", count, " value", count > 1 ? "s" : "", " for ", peaks.size(),
                         " photopeaks: give it once for each --window, in the same order");
      }
      for (Photopeak& peak : std::span(peaks).subspan(index, peaks.size() / count)) {
        take(peak, own);
      }
    };
    Flag& flag = flags.add_each(name, value_name, parse, help, set);
    flag.many = scope == Scope::reconstruction;
    if (given == Given::with_commas) {
      flag.regroup = [](const Value::List& list) {
        Value::List all;
        std::ranges::for_each(list,
                              [&](const Value& item) { std::ranges::copy(item.parts(), std::back_inserter(all)); });
        return all;
      };
    } else if (flag.value_name.find(',') != std::string::npos) {
      // Typed numbers are the parts of one value, unless there is one for each of several photopeaks.
      flag.regroup = [&peaks, given](const Value::List& list) {
        const bool are_parts = std::ranges::all_of(
            list, [](const Value& item) { return item.parts().size() == 1 && item.get<Value::List>() == nullptr; });
        return are_parts && list.size() > 1 && (peaks.size() == 1 || given == Given::or_once_for_all)
                   ? Value::List{{list}}
                   : list;
      };
    }
  }

  template <class Target, class Parsed>
  void add(const char* name, const char* value_name, Target Photopeak::*member, Parsed (*parse)(const Value&),
           Given given, const char* help) const {
    add_each(name, value_name, parse, given, help,
             [member](Photopeak& peak, const Parsed& own) { peak.*member = own; });
  }

  Flags& flags;
  Study& study;
  Scope scope;
};

using Given = PeakFlags::Given;

void add_grid_flags(Flags& flags, GridOptions& grid, Scope scope) {
  flags.group("Grid");
  if (scope == Scope::projection) {
    flags.add("--size", "N|NXxNY", grid.size, parse_size, "Voxels in a slice (default: the detector's width)");
    flags.add("--voxel-size", "MM", grid.voxel_size_mm, parse_positive, "Side of a voxel (default: the bin size)");
    return;
  }
  flags.add_each("--size", "N|NXxNY|NXxNYxNZ", parse_grid, "Voxels (default: enough to cover the detector)",
                 [&grid](const GridOptions& own, auto... /*place*/) {
                   std::tie(grid.size, grid.slices) = std::tie(own.size, own.slices);
                 });
  flags.add_each("--voxel-size", "XY|XY,Z", parse_voxels, "In mm (default: the bins' and the rows')",
                 [&grid](const GridOptions& own, auto... /*place*/) {
                   std::tie(grid.voxel_size_mm, grid.thickness_mm) = std::tie(own.voxel_size_mm, own.thickness_mm);
                 });
}

void add_algorithm_flags(Flags& flags, AlgorithmOptions& options) {
  flags.group("Algorithm");
  flags.add("--iterations", "N", options.iterations, parse_repeats,
            "Default: about 100 updates; with --tables, 4; for map, at most 500");
  flags.add("--subsets", "M", options.subsets, parse_count, "Default: what the views and counts bear, or the tables'");
  flags.add("--initial", "IMAGE", options.initial, parse_volume, "Start from this image (default: a uniform one)");
  flags.add("--algorithm", "osem|osl|bsrem|map", options.algorithm, parse_choice<Algorithm>,
            "For a prior, use map: it stops by itself");
  flags.add("--prior", "quadratic|rdp", options.prior, parse_choice<PriorKind>, "Default: rdp");
  flags.add("--beta", "WEIGHT", options.beta, parse_tolerance, "The prior's weight");
  flags.add("--gamma", "G", options.gamma, parse_tolerance, "More keeps rdp's edges sharper (default: 2)");
  flags.add("--relaxation", "R", options.relaxation, parse_tolerance,
            "How fast bsrem's steps shrink (default: (subsets - 1) / 100)");
  flags.add("--mask", "IMAGE", options.mask, parse_volume, "The image is 0 where this is");
  flags.add("--stop-change", "SHARE", options.stop_change, parse_positive, "Stop at so small a relative change");
}

void add_scatter_flags(Flags& flags, Study& study) {
  const PeakFlags peaks{flags, study, Scope::reconstruction};
  peaks.add("--scatter", "auto|none|tew|dew|FILE", &Photopeak::scatter, parse_scatter, Given::or_once_for_all,
            "Default: auto, from the file's windows");
  peaks.add("--scatter-windows", "LOW,UP", &Photopeak::scatter_windows, parse_windows, Given::for_each,
            "Windows or files (default: those beside the peak)");
  peaks.add("--scatter-factor", "K", &Photopeak::scatter_factor, parse_positive, Given::or_once_for_all,
            "The k of dew (default: 0.5)");
  flags.add("--scatter-smoothing", "FWHM_MM", study.scatter_smoothing_mm, parse_tolerance,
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

Flag& add_beds(Flags& flags, const char* names, const char* value_name, Study& study, const char* help) {
  return flags.add_each(names, value_name, parse_scan, help,
                        [&study](ScanInput scan, auto... /*place*/) { study.beds.push_back(std::move(scan)); });
}

}  // namespace

void add_scan_argument(Flags& flags, Study& study) {
  add_beds(flags, "scan", "FILE", study, "The scan").required = true;
}

void add_like_flag(Flags& flags, Study& study, const char* help) { add_beds(flags, "--like", "SCAN", study, help); }

void add_slices_flag(Flags& flags, std::optional<Range>& slices) {
  flags.add("--slices", "A:B", slices, parse_range, "Only slices A to B - 1, counted from 0");
}

void add_accept_flag(Flags& flags, std::vector<Check>& accepted) {
  const auto take = [&accepted](const std::vector<Check>& own, auto... /*place*/) {
    accepted.insert(accepted.end(), own.begin(), own.end());
  };
  flags.add_each("--accept", "CHECK,...", parse_checks, "Go on although these checks would refuse", take).many = true;
}

void add_force_flag(Flags& flags, bool& force) {
  flags.add_switch("--force", force, "Replace outputs that exist").unrecorded();
}

void add_identifiers_flag(Flags& flags, bool& identifiers) {
  flags.add_switch("--identifiers", identifiers, "Name the patient and the files in every output").unrecorded();
}

void add_identifiers_flags(Flags& flags, OutputOptions& options) {
  add_identifiers_flag(flags, options.identifiers);
  flags.add_switch("--report-identifiers", options.report_identifiers, "Name them in the report only").unrecorded();
}

void add_image_output_flags(Flags& flags, OutputOptions& options, bool required) {
  flags.add("-o,--output", "FILE", options.image, parse_path, "The image: .h5, .nii, .nii.gz, .hv, .h33 or .dcm")
      .unrecorded()
      .required = required;
  flags.add("--preview", "FILE.png", options.preview, parse_png, "Draw three slices and a maximum-intensity view")
      .unrecorded();
  add_force_flag(flags, options.force);
}

void add_recon_output_flags(Flags& flags, Request& request, bool required) {
  OutputOptions& options = request.output;
  add_image_output_flags(flags, options, required);
  flags.add("--report", "FILE.html", options.report, parse_html, "Write a page to look through and file").unrecorded();
  add_identifiers_flags(flags, options);
  flags.add("--roi-csv", "FILE.csv", options.roi_csv, parse_path, "Default: beside the image, as NAME_roi.csv")
      .unrecorded();
  flags
      .add("--save-every", "N", request.options.results.save_every, parse_count,
           "Also save every Nth iteration's image")
      .unrecorded();
}

void add_stack_choice_flags(Flags& flags, Study& study, Scope scope) {
  PeakFlags{flags, study, scope}.add("--window", "INDEX|NNNkeV", &Photopeak::window, parse_window, Given::with_commas,
                                     "Energy window: its number from 1, or an energy");
  flags.add("--time-slot", "N", study.time_slot, parse_count, "One time slot of a gated scan, counted from 1");
}

void add_geometry_flags(Flags& flags, GeometryOptions& options) {
  flags.group("Geometry (each flag replaces what the scan says)");
  flags.add("--bin-size", "MM", options.bin_size_mm, parse_positive, "Width of a detector bin");
  flags.add("--slice-size", "MM", options.slice_size_mm, parse_positive, "From one detector row to the next");
  flags.add("--radius", "MM", options.radius_mm, parse_positive, "From the axis of rotation to the detector");
  flags.add("--start-angle", "DEGREES", options.start_angle_deg, parse_number, "Angle of the first view");
  flags.add("--arc", "DEGREES", options.arc_deg, parse_positive, "Space the views by arc / views");
  flags.add("--direction", "cw|ccw", options.direction, parse_choice<Direction>, "Angles fall (cw) or rise (ccw)");
  flags.add("--centre", "BIN", options.centre_bin, parse_number, "Where the axis projects (default: (bins - 1) / 2)");
}

void add_building_flags(Flags& flags, Request& request, Scope scope) {
  Study& study = request.study;
  const PeakFlags peaks{flags, study, scope};
  flags.group("What was imaged");
  add_stack_choice_flags(flags, study, scope);
  peaks.add("--energy", "KEV", &Photopeak::energy_kev, parse_positive, Given::with_commas,
            "Of the photons (default: the window's)");
  flags.add("--modality", "spect|pet", study.modality, parse_choice<Modality>, "Default: the scan's, else spect");
  if (scope == Scope::reconstruction) {
    peaks.add("--sensitivity", "S1,S2", &Photopeak::sensitivity, parse_positive, Given::with_commas,
              "Relative, for each of several --window");
  }

  ResponseOptions& response = study.response;
  flags.group("Detector response (one of the first four)");
  flags.add("--collimator", "NAME", response.collimator, parse_collimator,
            "A preset such as ge-megp, or none (default: the file's)");
  flags.add("--holes", "D,SEPTUM,LENGTH", response.holes, parse_holes, "Another collimator's holes, in mm");
  peaks.add("--psf", "SIGMA0_MM,SLOPE", &Photopeak::psf, parse_response, Given::or_once_for_all,
            "A Gaussian of sigma0 + slope * depth");
  peaks.add("--measured-lsf", "FILE.csv", &Photopeak::measured_lsf, parse_profiles, Given::or_once_for_all,
            "Line-source profiles at several distances");
  flags.add("--intrinsic-fwhm", "MM", response.intrinsic_fwhm_mm, parse_positive, "The crystal's own, at 140 keV");
  flags.add("--psf-mode", "3d|2d", response.psf_mode, parse_choice<PsfMode>,
            "2d leaves out the axial response (default: 3d)");
  add_grid_flags(flags, request.options.grid, scope);
  add_geometry_flags(flags, study.geometry);
}

void add_model_flags(Flags& flags, Request& request, Scope scope) {
  Study& study = request.study;
  const PeakFlags peaks{flags, study, scope};
  add_building_flags(flags, request, scope);
  flags.group("Tables from a file");
  peaks.add("--tables", "FILE", &Photopeak::tables, parse_tables, Given::or_once_for_all,
            "Default: those in the scan's file, else from its geometry");

  flags.group("Corrections");
  peaks.add_each("--mu", "FILE|none", parse_mu, Given::for_each, "Attenuation map in 1/cm, or none for a source in air",
                 [&study](Photopeak& peak, const auto& own) {
                   const auto* map = std::get_if<VolumeInput>(&own);
                   study.in_air |= map == nullptr;
                   peak.mu = map != nullptr ? std::optional(*map) : std::nullopt;
                 });
  flags.add("--ct", "FOLDER|FILE", study.ct, parse_volume, "CT in HU, to make the attenuation map from");
  flags.add("--mu-shift", "X,Y,Z", study.mu_shift_mm, parse_shift, "Move the map left, back and up, in mm");
  flags.add("--active-rows", "A:B|auto|all", study.active_rows, parse_rows,
            "Detector rows within the crystal; others are dead");
}

void add_backend_flags(Flags& flags, BackendOptions& options) {
  flags.group("Running");
  flags.add("--backend", "NAME", options.backend, parse_choice<Backend>, "auto (default), cuda, cpu or reference");
  flags.add("--threads", "N", options.threads, parse_threads, "CPU threads (default: every core)").unrecorded();
  flags.add("--device", "INDEX|all", options.device, parse_device, "Which GPU (default: 0)").unrecorded();
}

void add_job_flags(Flags& flags, Request& request) {
  ReconOptions& options = request.options;
  add_slices_flag(flags, options.slices);
  add_accept_flag(flags, options.accepted);
  add_algorithm_flags(flags, options.algorithm);
  add_model_flags(flags, request, Scope::reconstruction);
  flags.add_switch("--keep-unmeasured", options.keep_unmeasured, "Save the slices that face dead rows, and not 0");
  add_scatter_flags(flags, request.study);
  add_calibration_flags(flags, options.calibration);
  add_backend_flags(flags, options.running);
}

void add_recon_flags(Flags& flags, Request& request, const char* scans_help) {
  flags.record_in(request.given);
  Flag& scans = add_beds(flags, "scan", "FILE", request.study, scans_help);
  scans.required = scans.many = true;
  add_job_flags(flags, request);
  flags
      .add("--memory-limit", "512M", request.options.running.memory_limit, parse_bytes,
           "Besides the tables (default: what is free)")
      .unrecorded();
  flags.add_switch("--no-mpi", request.no_mpi, "Under mpirun or srun, work alone").unrecorded();

  ResultOptions& results = request.options.results;
  flags.group("Results");
  flags.add("--filter", "FWHM_MM", results.filter_fwhm_mm, parse_positive, "Smooth the image with a 3D Gaussian");
  flags.add("--uncertainty", "N", results.replicates, parse_replicates, "Standard deviations, from N replicates");
  flags.add("--seed", "S", results.seed, parse_seed, "For their random counts (default: 0)");
  flags.add("--roi", "LABELS", results.roi, parse_volume, "Measure each region of this volume of labels");
}

}  // namespace osem
