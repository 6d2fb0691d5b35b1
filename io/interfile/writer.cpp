// STIR takes the first slice or row to be superior, so that is how they are written. Without a position, a comment
// lets osem put them back in their order.
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "data/metadata.hpp"
#include "data/physics/nuclides.hpp"
#include "data/placement.hpp"
#include "data/support/words.hpp"
#include "io/interfile/dialect.hpp"
#include "io/interfile/interfile.hpp"
#include "io/interfile/kinds.hpp"
#include "io/support/descriptor.hpp"

namespace osem::interfile {
namespace {

std::string number_text(double number) { return fmt::format("{:.12g}", number + 0.0); }

std::string list_text(std::span<const double> numbers) {
  std::vector<std::string> words(numbers.size());
  std::ranges::transform(numbers, words.begin(), number_text);
  return text("{", joined(words, ","), "}");
}

class HeaderWriter {
 public:
  /// Writes the keys that scans and volumes share.
  HeaderWriter(const Destination& file, const Exam& exam, Index images, bool is_pet = false)
      : file_(file), for_stir_(!lower_case(file.name.string()).ends_with(".h33")), is_pet_(is_pet && for_stir_) {
    const std::string name = file.data_name.filename().string();
    if (name.find_first_of(";\r\n") != std::string::npos || name.starts_with(' ')) {
      throw InputError("an Interfile header cannot hold this name: leave out semicolons, ",
                       "line breaks and leading spaces");
    }
    add("!INTERFILE");
    add("!imaging modality", is_pet_ ? "PT" : "nucmed");
    add("!version of keys", "3.3");
    add("!GENERAL DATA");
    add("!name of data file", name);
    add("!GENERAL IMAGE DATA");
    add("!type of data", is_pet_ ? "PET" : "Tomographic");
    add("!total number of images", text(images));
    if (exam.start.day && exam.start.seconds) {
      add("study date", date_text(exam.start, ":"));
      add("study time", time_text({.seconds = std::floor(*exam.start.seconds)}, ":"));
    }
    add("imagedata byte order", std::endian::native == std::endian::little ? "LITTLEENDIAN" : "BIGENDIAN");
    add_nuclide(exam);
  }

  [[nodiscard]] bool for_stir() const { return for_stir_; }
  [[nodiscard]] bool is_pet() const { return is_pet_; }

  void add(const std::string& key, const std::string& value = "") {
    lines_ += key + (value.empty() ? " :=" : " := ") + value + "\n";
  }
  void add(const std::string& key, const std::optional<double>& number) {
    if (number) {
      add(key, number_text(*number));
    }
  }
  void add(const std::string& key, const char* value) { add(key, std::string(value)); }

  void add_window(Index number, const EnergyRange& range) {
    add(text("energy window lower level [", number, "]"), range.lower_kev);
    add(text("energy window upper level [", number, "]"), range.upper_kev);
  }

  /// However the patient lay, osem's axes are those of this posture.
  void add_patients_axes() {
    add("patient orientation", "head_in");
    add("patient rotation", "supine");
  }

  /// STIR stops on an image that has no number of time frames, and XMedCon takes a file with one for a dynamic study.
  void add_time_frame(double start_s, const std::optional<double>& duration_s) {
    if (!for_stir_) {
      return;
    }
    add("number of time frames", "1");
    if (duration_s > 0.0) {
      add("image relative start time (sec) [1]", start_s);
      add("image duration (sec) [1]", duration_s);
    }
  }

  void start_block(const char* status, Index images) {
    add(is_pet_ ? "!PET STUDY (general)" : "!SPECT STUDY (general)");
    if (is_pet_) {
      add("!PET data type", "Image");
    }
    if (!for_stir_) {
      add("number of detector heads", "1");
      add("!number of images/energy window", text(images));
    }
    add("!process status", status);
    add("!number format", for_stir_ ? "float" : "short float");
    add("!number of bytes per pixel", "4");
  }

  void add_axis(int axis, Index size, const std::optional<double>& spacing_mm) {
    add(text("!matrix size [", axis, "]"), text(size));
    add(text("scaling factor (mm/pixel) [", axis, "]"), spacing_mm);
  }

  void write(const Attributes& own, const std::vector<std::span<const std::byte>>& data) {
    for (const auto& [name, value] : without_identity(own)) {
      // A name may come from another file, and must not add lines or keys to this one.
      if (std::ranges::any_of(name, [](unsigned char letter) { return letter < ' ' || letter == ':'; })) {
        continue;
      }
      // A reader that breaks long lines would take a `:=` within one for a key.
      add(text(own_prefix, name), replaced(json_text(value), ":=", ":\\u003d"));
    }
    add("!END OF INTERFILE");
    write_bytes(file_.temporary, {std::as_bytes(std::span(lines_))});
    write_bytes(file_.data_temporary, data);
  }

 private:
  /// STIR knows one, and by osem's names too. Any other name may come from a file, and stays in the comments.
  void add_nuclide(const Exam& exam) {
    const std::optional<Nuclide> known = find_nuclide(exam.nuclide());
    if (for_stir_ && !exam.tracers.empty()) {
      add("number of radionuclides", "1");
      add("radionuclide halflife (sec) [1]", known ? known->half_life_s : exam.tracers[0].half_life_s);
    }
    if (known) {
      add(for_stir_ ? "radionuclide name [1]" : "isotope", known->name);
    }
    if (exam.corrected_to) {
      add("decay corrected", "Y");
    }
  }

  const Destination& file_;
  bool for_stir_;
  bool is_pet_;
  std::string lines_;
};

/// Negative for a clockwise orbit. Throws InputError unless every step is the same.
double angle_step_deg(const std::vector<double>& angles) {
  constexpr double tolerance_deg = 0.01;
  const auto steps = static_cast<double>(angles.size() - 1);
  double turned = 0;
  for (std::size_t view = 1; view < angles.size(); ++view) {
    turned += std::remainder(angles[view] - angles[view - 1], 360);
  }
  const double step = steps > 0 ? turned / steps : 360;
  for (std::size_t view = 1; view < angles.size(); ++view) {
    const double expected = angles[0] + step * static_cast<double>(view);
    if (step == 0 || std::abs(std::remainder(angles[view] - expected, 360)) > tolerance_deg) {
      throw InputError("the views are not evenly spaced along one orbit, as Interfile needs: write HDF5 instead");
    }
  }
  return step;
}

bool all_equal(const std::vector<double>& values) {
  return !values.empty() && std::ranges::count(values, values[0]) == std::ssize(values);
}

void add_projections(HeaderWriter& header, const ScanView& scan) {
  const auto& [angles, radii, bin_size_mm, slice_size_mm, centre_bin] = scan.geometry;
  header.start_block("Acquired", scan.shape.views);
  header.add_axis(1, scan.shape.bins, bin_size_mm);
  header.add_axis(2, scan.shape.slices, slice_size_mm);
  header.add("!number of projections", text(scan.shape.views));
  const double step = angles.empty() ? 0 : angle_step_deg(angles);
  if (!angles.empty()) {
    header.add("!extent of rotation", std::abs(step) * static_cast<double>(scan.shape.views));
  }
  if (all_equal(scan.acquisition.view_duration_s)) {
    header.add("!time per projection (sec)", scan.acquisition.view_duration_s[0]);
  }
  header.add("!SPECT STUDY (acquired data)");
  if (!angles.empty()) {
    header.add("!direction of rotation", step > 0 ? "CCW" : "CW");
    header.add("start angle", dicom_angle_deg(angles[0], header.for_stir() ? Dialect::stir : Dialect::xmedcon));
  }
  if (!radii.empty()) {
    header.add("orbit", all_equal(radii) ? "circular" : "non-circular");
    header.add(all_equal(radii) ? "radius" : "radii", all_equal(radii) ? number_text(radii[0]) : list_text(radii));
  }
}

/// The views' own times, which the keys hold only if the views are alike and follow one another.
void add_view_times(HeaderWriter& header, const Acquisition& acquisition) {
  const std::vector<double>& durations = acquisition.view_duration_s;
  const std::vector<double>& starts = acquisition.view_start_s;
  const double first_s = starts.empty() ? 0 : std::ranges::min(starts);
  double last_s =
      starts.empty() ? std::accumulate(durations.begin(), durations.end(), 0.0) / static_cast<double>(acquisition.heads)
                     : first_s;
  for (std::size_t view = 0; view < std::min(starts.size(), durations.size()); ++view) {
    last_s = std::max(last_s, starts[view] + durations[view]);
  }
  header.add_time_frame(first_s, last_s - first_s);
  if (!durations.empty() && (!all_equal(durations) || durations[0] == 0)) {
    header.add(durations_key, list_text(durations));
  }
  if (!starts.empty()) {
    header.add(starts_key, list_text(starts));
  }
}

/// volume.cpp has STIR's conventions. A volume with a position is taken to be centred on the axis.
void add_offsets(HeaderWriter& header, const ImageShape& shape, const Placement& placement) {
  const Point middle = placement.has_position ? Point{} : volume_centre(shape, placement);
  const Point sizes = voxel_sizes_mm(placement);
  for (const std::size_t axis : {0, 1}) {
    const Index voxels = axis == 0 ? shape.nx : shape.ny;
    const Index twice_before = header.is_pet() ? voxels - 1 : voxels / 2 * 2;
    header.add(text("first pixel offset (mm) [", axis + 1, "]"),
               middle[axis] - static_cast<double>(twice_before) / 2 * sizes[axis]);
  }
  header.add("first pixel offset (mm) [3]", "0");
}

/// The equal parts of the values, first to last or last to first.
std::vector<std::span<const std::byte>> parts_of(std::span<const float> values, Index count, bool backwards) {
  std::vector<std::span<const std::byte>> parts;
  const Index size = std::ssize(values) / count;
  for (Index part = 0; part < count; ++part) {
    parts.push_back(std::as_bytes(values.subspan((backwards ? count - 1 - part : part) * size, size)));
  }
  return parts;
}

}  // namespace

void write_volume(const Destination& file, const VolumeView& volume, const Attributes& settings) {
  const ImageShape& shape = volume.image.shape();
  Placement placement = placement_or_centred(volume, settings);
  const bool has_direction = knows_direction(placement);
  const bool rises = placement.steps_mm[2][2] > 0;
  placement = rises ? reversed(placement, 2, shape.slices) : placement;
  const Point sizes = voxel_sizes_mm(placement);

  HeaderWriter header(file, volume.exam, shape.slices, lower_case(find_text(settings, "modality")) == "pet");
  if (const std::optional<EnergyRange> range = find_energy_range(settings)) {
    header.add("number of energy windows", "1");
    header.add_window(1, *range);
  }
  header.start_block("Reconstructed", shape.slices);
  if (header.for_stir()) {
    header.add("number of dimensions", "3");
  }
  header.add_axis(1, shape.nx, sizes[0]);
  header.add_axis(2, shape.ny, sizes[1]);
  if (header.for_stir()) {
    header.add_axis(3, shape.slices, sizes[2]);
  }
  if (placement.has_position || placement.from_axis) {
    add_offsets(header, shape, placement);
  }
  if (has_direction) {
    header.add_patients_axes();
  }
  header.add_time_frame(0, find_number(settings, "scan_duration_s"));
  if (!header.is_pet()) {
    header.add("!SPECT STUDY (reconstructed data)");
  }
  header.add("!number of slices", text(shape.slices));
  header.add("slice orientation", "Transverse");
  header.add("slice thickness (pixels)", 2 * sizes[2] / (sizes[0] + sizes[1]));
  header.add("centre-centre slice separation (pixels)", 2 * sizes[2] / (sizes[0] + sizes[1]));
  if (placement.has_position) {
    header.add(";# LPS origin (mm)", list_text(placement.origin_mm));
    for (std::size_t axis = 0; axis < 3; ++axis) {
      header.add(text(";# LPS step (mm) [", axis + 1, "]"), list_text(placement.steps_mm[axis]));
    }
  } else if (rises) {
    header.add(backwards_key, "Y");
  }
  Attributes own = merged(merged(describe(volume.units), describe(volume.exam)), settings);
  header.write(merged(describe(placement), own), parts_of(volume.image.values(), shape.slices, rises));
}

void write_scan(const Destination& file, const ScanView& scan, const Attributes& settings) {
  if (scan.acquisition.modality == Modality::pet) {
    throw InputError("osem writes only SPECT scans as Interfile, and this is PET: write HDF5 instead");
  }
  const auto [rows, views, bins] = scan.shape;
  Acquisition acquisition = scan.acquisition;
  const bool rises = !std::exchange(acquisition.axis.rows_run_to_feet, true);
  if (rises && acquisition.axis.first_row_mm) {
    acquisition.axis.first_row_mm =
        stepped(*acquisition.axis.first_row_mm, upright_directions(acquisition.axis.directions)[2],
                static_cast<double>(rows - 1) * scan.geometry.slice_size_mm.value_or(0));
  }

  const Index windows = std::ssize(acquisition.windows);
  HeaderWriter header(file, acquisition.exam, windows * views);
  header.add("number of energy windows", text(windows));
  std::vector<Buffer<float>> projections(windows);
  std::vector<std::span<const std::byte>> data;
  for (Index window = 0; window < windows; ++window) {
    if (const std::vector<EnergyRange>& ranges = acquisition.windows[window].ranges; ranges.size() == 1) {
      header.add_window(window + 1, ranges[0]);
    }
    add_projections(header, scan);
    projections[window] = swap_outer_axes(window == 0 ? scan.spans.counts : scan.more_counts[window - 1], rows, views);
    for (Index view = 0; view < views; ++view) {
      const auto projection = std::span(projections[window]).subspan(view * rows * bins, rows * bins);
      std::ranges::copy(parts_of(projection, rises ? rows : 1, rises), std::back_inserter(data));
    }
  }

  add_view_times(header, acquisition);
  // STIR hands the keys on to its images, which must not be turned as those in the first gantry's axes are.
  if (upright_directions(acquisition.axis.directions) != acquisition.axis.directions) {
    header.add_patients_axes();
  }
  if (rises && !acquisition.axis.first_row_mm) {
    header.add(backwards_key, "Y");
  }
  Attributes own = merged(describe(acquisition), settings);
  own["angle_convention"] = header.for_stir() ? "STIR" : "XMedCon";
  if (scan.geometry.centre_bin) {
    own["centre_bin"] = *scan.geometry.centre_bin;
  }
  header.write(own, data);
}

}  // namespace osem::interfile
