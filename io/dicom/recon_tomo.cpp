// Writing a volume as an NM image of type RECON TOMO.
#include <fmt/chrono.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <numeric>

#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "data/support/words.hpp"
#include "io/dicom/dicom.hpp"
#include "io/dicom/exam.hpp"
#include "io/dicom/file.hpp"
#include "io/dicom/scale.hpp"
#include "io/dicom/settings.hpp"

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
  root.set(DCM_SpecificCharacterSet, "ISO_IR 192");
  root.set(DCM_SOPClassUID, nm_image_storage);
  root.set(DCM_SOPInstanceUID, new_uid());
  root.set(DCM_SeriesInstanceUID, new_uid());
  root.set(DCM_Modality, "NM");
  root.set(DCM_ImageType, R"(DERIVED\PRIMARY\RECON TOMO\EMISSION)");
  root.set(DCM_InstanceNumber, "1");
  root.set(DCM_Manufacturer, "osem");
  root.set(DCM_SoftwareVersions, OSEM_VERSION);
  root.set(DCM_CountsAccumulated);
  const std::tm now = [] {
    const std::time_t seconds = std::time(nullptr);
    std::tm local{};
    return *localtime_r(&seconds, &local);
  }();
  root.set(DCM_ContentDate, fmt::format("{:%Y%m%d}", now));
  root.set(DCM_ContentTime, fmt::format("{:%H%M%S}", now));
}

void write_energy_window(const Item& root, const Attributes& settings) {
  root.set(DCM_EnergyWindowInformationSequence);
  if (const std::optional<EnergyRange> window = find_energy_range(settings)) {
    const Item range = root.make_item(DCM_EnergyWindowInformationSequence).make_item(DCM_EnergyWindowRangeSequence);
    range.set_numbers(DCM_EnergyWindowLowerLimit, {window->lower_kev});
    range.set_numbers(DCM_EnergyWindowUpperLimit, {window->upper_kev});
  }
}

/// The camera's corrections and osem's, and the object that the image was made from.
void write_history(const Item& root, const Exam& exam, const Attributes& settings) {
  std::vector<std::string> terms = split_values(kept_text(exam, DCM_CorrectedImage));
  for (const auto& [term, is_made] : {std::pair{"ATTN", was_applied(settings, "attenuation")},
                                      {"SCAT", was_applied(settings, "scatter")},
                                      {"DECY", exam.corrected_to.has_value()}}) {
    if (is_made && std::ranges::count(terms, term) == 0) {
      terms.emplace_back(term);
    }
  }
  root.set(DCM_CorrectedImage, joined(terms, "\\"));
  const std::string source_class = kept_text(exam, DCM_SOPClassUID);
  const std::string source = kept_text(exam, DCM_SOPInstanceUID);
  if (!source_class.empty() && !source.empty()) {
    const Item reference = root.make_item(DCM_SourceImageSequence);
    reference.set(DCM_ReferencedSOPClassUID, source_class);
    reference.set(DCM_ReferencedSOPInstanceUID, source);
  }
}

void write_frames(const File& file, const VolumeView& volume, bool backwards) {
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
  root.set(DCM_PhotometricInterpretation, "MONOCHROME2");
  set(DCM_SamplesPerPixel, 1);
  set(DCM_BitsAllocated, 16);
  set(DCM_BitsStored, 16);
  set(DCM_HighBit, 15);
  set(DCM_PixelRepresentation, is_signed ? 1 : 0);
  set(DCM_Rows, shape.ny);
  set(DCM_Columns, shape.nx);
  set(DCM_NumberOfFrames, shape.slices);
  set(DCM_NumberOfSlices, shape.slices);
  for (const Tag count : {DCM_NumberOfEnergyWindows, DCM_NumberOfDetectors, DCM_NumberOfRotations}) {
    set(count, 1);
  }
  std::vector<double> slices(shape.slices);
  std::iota(slices.begin(), slices.end(), 1.0);
  root.set_numbers(DCM_SliceVector, slices);
  root.set(DCM_FrameIncrementPointer, "(0054,0080)");
  write_scale(root, scale, is_signed ? -top : 0, top);
}

void write_placement(const Item& root, const Placement& placement) {
  const Item detector = root.make_item(DCM_DetectorInformationSequence);
  detector.set(DCM_ImagePositionPatient);
  detector.set(DCM_FocalDistance);
  const Point sizes = voxel_sizes_mm(placement);
  const auto [row, column, across] = directions_of(placement);
  if (!(std::max({std::abs(dot(row, column)), std::abs(dot(row, across)), std::abs(dot(column, across))}) < 1e-3)) {
    throw InputError("a RECON TOMO image cannot hold this volume's sheared grid", other_format_remedy);
  }
  root.set_numbers(DCM_PixelSpacing, {sizes[1], sizes[0]});
  root.set_numbers(DCM_SliceThickness, {sizes[2]});
  root.set_numbers(DCM_SpacingBetweenSlices, {sizes[2]});
  detector.set_numbers(DCM_ImageOrientationPatient, {row[0], row[1], row[2], column[0], column[1], column[2]});
  if (placement.has_position) {
    detector.set_numbers(DCM_ImagePositionPatient, {placement.origin_mm.begin(), placement.origin_mm.end()});
  }
}

}  // namespace

void write_volume(const Destination& destination, const VolumeView& volume, const Attributes& settings) {
  check_fits(volume.image.shape());
  check_finite(volume.image);
  const File file;
  write_identity(file.root());
  write_exam(file.root(), volume.exam);
  write_series_label(file.root(), volume.exam, settings);
  write_history(file.root(), volume.exam, settings);
  write_energy_window(file.root(), settings);
  // Spacing Between Slices may be negative, but many programs drop its sign.
  const Placement placement = placement_or_centred(volume, settings);
  const bool backwards = determinant(placement.steps_mm) < 0;
  write_settings(file.root(), {settings, backwards});
  write_placement(file.root(), backwards ? reversed(placement, 2, volume.image.shape().slices) : placement);
  write_frames(file, volume, backwards);
  file.save(destination.temporary);
}

}  // namespace osem::dicom
