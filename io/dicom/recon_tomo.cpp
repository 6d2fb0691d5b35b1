// Writing a volume as an NM image of type RECON TOMO.
#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>
#include <sstream>

#include <fmt/chrono.h>
#include "data/placement.hpp"
#include "io/dicom/dicom.hpp"
#include "io/dicom/file.hpp"
#include "io/dicom/scale.hpp"
#include "io/dicom/series_label.hpp"
#include "io/dicom/settings.hpp"
#include "io/dicom/study.hpp"

namespace osem::dicom {
namespace {

constexpr const char* nm_image_storage = "1.2.840.10008.5.1.4.1.1.20";
constexpr const char* other_format_remedy = ": write .nii.gz or .h5 instead";

void check_fits(const ImageShape& shape) {
  // The Slice Vector must fit a 16-bit length, and the pixels a 32-bit one.
  if (shape.slices > 0x7FFF || shape.ny > 0x7FFF || shape.nx > 0x7FFF || shape.size() > 0x7FFF'FFFF) {
    throw InputError("DICOM cannot hold ", shape.slices, " slices of ", shape.ny, " x ", shape.nx, other_format_remedy);
  }
}

void write_identity(const Item& root) {
  root.set(tags::specific_character_set, "ISO_IR 192");
  root.set(tags::sop_class_uid, nm_image_storage);
  root.set(tags::sop_instance_uid, new_uid());
  root.set(tags::series_instance_uid, new_uid());
  root.set(tags::modality, "NM");
  root.set(tags::image_type, R"(DERIVED\PRIMARY\RECON TOMO\EMISSION)");
  root.set(tags::instance_number, "1");
  root.set(tags::manufacturer, "osem");
  root.set(tags::software_versions, OSEM_VERSION);
  root.set(tags::counts_accumulated);
  const std::tm now = [] {
    const std::time_t seconds = std::time(nullptr);
    std::tm local{};
    return *localtime_r(&seconds, &local);
  }();
  root.set(tags::content_date, fmt::format("{:%Y%m%d}", now));
  root.set(tags::content_time, fmt::format("{:%H%M%S}", now));
}

void write_energy_window(const Item& root, const Attributes& settings) {
  root.set(tags::energy_window_information_sequence);
  std::istringstream energies(find_text(settings, "window_energies"));  // Such as "187.2-228.8 keV".
  energies.imbue(std::locale::classic());
  EnergyRange window;
  char dash = 0;
  std::string unit;
  if (energies >> window.lower_kev >> dash >> window.upper_kev >> unit && unit == "keV") {
    const Item range =
        root.make_item(tags::energy_window_information_sequence).make_item(tags::energy_window_range_sequence);
    range.set_numbers(tags::energy_window_lower_limit, {window.lower_kev});
    range.set_numbers(tags::energy_window_upper_limit, {window.upper_kev});
  }
}

/// The camera's corrections and osem's, and the object that the image was made from.
void write_history(const Item& root, const Exam& exam, const Attributes& settings) {
  std::vector<std::string> terms = split_values(kept_text(exam, tags::corrected_image));
  for (const auto& [term, is_made] : {std::pair{"ATTN", was_applied(settings, "attenuation")},
                                      {"SCAT", was_applied(settings, "scatter")},
                                      {"DECY", exam.corrected_to.has_value()}}) {
    if (is_made && std::ranges::count(terms, term) == 0) {
      terms.emplace_back(term);
    }
  }
  std::string corrections;
  for (const std::string& term : terms) {
    corrections += (corrections.empty() ? "" : "\\") + term;
  }
  root.set(tags::corrected_image, corrections);
  const std::string source_class = kept_text(exam, tags::sop_class_uid);
  const std::string source = kept_text(exam, tags::sop_instance_uid);
  if (!source_class.empty() && !source.empty()) {
    const Item reference = root.make_item(tags::source_image_sequence);
    reference.set(tags::referenced_sop_class_uid, source_class);
    reference.set(tags::referenced_sop_instance_uid, source);
  }
}

void write_frames(const File& file, const Volume& volume, bool backwards) {
  const Item root = file.root();
  const ImageShape& shape = volume.image.shape();
  const std::span<const float> values = volume.image.values();
  const auto [lowest, highest] = std::ranges::minmax(values);
  const bool is_signed = lowest < 0;
  const double top = is_signed ? 0x7FFF : 0xFFFF;
  const double largest = std::max(-lowest, highest);
  const bool fits_exactly = largest <= top && std::ranges::all_of(values, [](float v) { return v == std::round(v); });
  const Scale scale{.slope = fits_exactly ? 1 : largest / top, .units = volume.units};
  Buffer<std::uint16_t> stored(values.size());
  for (Index frame = 0; frame < shape.slices; ++frame) {
    const Index z = backwards ? shape.slices - 1 - frame : frame;
    std::ranges::transform(volume.image.values({z, z + 1}), stored.begin() + frame * shape.ny * shape.nx,
                           [&](float value) { return static_cast<std::uint16_t>(std::lround(value / scale.slope)); });
  }
  file.set_frames(stored);

  const auto set = [&](Tag tag, Index value) { root.set(tag, text(value)); };
  root.set(tags::photometric_interpretation, "MONOCHROME2");
  set(tags::samples_per_pixel, 1);
  set(tags::bits_allocated, 16);
  set(tags::bits_stored, 16);
  set(tags::high_bit, 15);
  set(tags::pixel_representation, is_signed ? 1 : 0);
  set(tags::rows, shape.ny);
  set(tags::columns, shape.nx);
  set(tags::number_of_frames, shape.slices);
  set(tags::number_of_slices, shape.slices);
  for (const Tag count : {tags::number_of_energy_windows, tags::number_of_detectors, tags::number_of_rotations}) {
    set(count, 1);
  }
  std::vector<double> slices(shape.slices);
  std::iota(slices.begin(), slices.end(), 1.0);
  root.set_numbers(tags::slice_vector, slices);
  root.set(tags::frame_increment_pointer, "(0054,0080)");
  write_scale(root, scale, is_signed ? -top : 0, top);
}

/// Whether the slices run against the normal of their rows and columns.
bool is_left_handed(const Placement& placement) { return determinant(placement.steps_mm) < 0; }

void write_placement(const Item& root, const std::optional<Placement>& placement) {
  const Item detector = root.make_item(tags::detector_information_sequence);
  for (const Tag tag : {tags::image_position_patient, tags::image_orientation_patient, tags::focal_distance}) {
    detector.set(tag);
  }
  for (const Tag tag : {tags::pixel_spacing, tags::slice_thickness, tags::spacing_between_slices}) {
    root.set(tag);
  }
  if (!placement) {
    return;
  }
  std::array<Point, 3> directions = placement->steps_mm;
  Point sizes{};
  for (int axis = 0; axis < 3; ++axis) {
    sizes[axis] = std::sqrt(dot(directions[axis], directions[axis]));
    std::ranges::for_each(directions[axis], [&](double& part) { part /= sizes[axis]; });
  }
  const auto& [row, column, across] = directions;
  if (!(std::max({std::abs(dot(row, column)), std::abs(dot(row, across)), std::abs(dot(column, across))}) < 1e-3)) {
    throw InputError("a RECON TOMO image cannot hold this volume's sheared grid", other_format_remedy);
  }
  root.set_numbers(tags::pixel_spacing, {sizes[1], sizes[0]});
  root.set_numbers(tags::slice_thickness, {sizes[2]});
  root.set_numbers(tags::spacing_between_slices, {sizes[2]});
  detector.set_numbers(tags::image_orientation_patient, {row[0], row[1], row[2], column[0], column[1], column[2]});
  if (placement->has_position) {
    detector.set_numbers(tags::image_position_patient, {placement->origin_mm.begin(), placement->origin_mm.end()});
  }
}

}  // namespace

void write_volume(const FilePath& temporary, const Volume& volume, const Attributes& settings) {
  check_fits(volume.image.shape());
  check_finite(volume.image);
  const File file;
  write_identity(file.root());
  write_study(file.root(), volume.exam);
  write_series_label(file.root(), volume.exam, settings);
  write_history(file.root(), volume.exam, settings);
  write_energy_window(file.root(), settings);
  // Spacing Between Slices may be negative, but many programs drop its sign.
  const bool backwards = volume.placement && is_left_handed(*volume.placement);
  write_settings(file.root(), {settings, backwards});
  write_placement(file.root(),
                  backwards ? reversed(*volume.placement, 2, volume.image.shape().slices) : volume.placement);
  write_frames(file, volume, backwards);
  file.save(temporary);
}

}  // namespace osem::dicom
