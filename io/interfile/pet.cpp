// STIR's line at angle phi and distance s holds the points with s = x cos phi + y sin phi, where x is the left and y
// the back of a patient who lies supine and head first. That is osem's view at 180 degrees - phi.
#include <algorithm>

#include "io/interfile/kinds.hpp"

namespace osem::interfile {
namespace {

/// Counts from 1, the fastest. It is 0 if no axis has such a label.
Index find_axis(const Header& header, std::string_view label) {
  constexpr Index most_axes = 5;
  for (Index axis = 1; axis <= most_axes; ++axis) {
    if (header.word({text("matrix axis label [", axis, "]")}).starts_with(label)) {
      return axis;
    }
  }
  return 0;
}

Index axis_size(const Header& header, Index axis) {
  return axis == 0 ? 1 : header.whole({text("matrix size [", axis, "]")});
}

/// Whether the planes between the rings are there too.
bool check_direct_planes(const Header& header) {
  if (const Index segments = axis_size(header, find_axis(header, "segment")); segments > 1) {
    throw InputError("holds multi-segment 3D PET data, with ", segments,
                     " segments: osem reconstructs only 2D sinograms, so rebin them to one segment with STIR's SSRB");
  }
  if (const Index times = axis_size(header, find_axis(header, "timing")); times > 1) {
    throw InputError("holds time-of-flight PET data, with ", times, " timing positions: sum them first");
  }
  const double least = header.number({"minimum ring difference per segment"}).value_or(0);
  const double most = header.number({"maximum ring difference per segment"}).value_or(0);
  if (least != -most) {
    throw InputError("holds an oblique segment of 3D PET data, with ring differences from ", least, " to ", most,
                     ": osem reconstructs only segment 0");
  }
  return most > 0;
}

std::vector<double> view_angles_deg(const Header& header, Index views) {
  double first_deg = header.number({"view offset (degrees)"}).value_or(0);
  // A view that sums several of the scanner's lies in their middle.
  const Index detectors = header.whole({"number of detectors per ring"}, 0, -1);
  if (detectors > 0 && detectors % (2 * views) == 0) {
    first_deg += 90 / static_cast<double>(views) - 180 / static_cast<double>(detectors);
  }
  std::vector<double> angles(views);
  for (Index view = 0; view < views; ++view) {
    angles[view] = 180 - first_deg - 180 * static_cast<double>(view) / static_cast<double>(views);
  }
  return angles;
}

/// STIR writes 0 or -1 for a length that it does not know.
std::optional<double> length_mm(const Header& header, const char* key) {
  const double length_cm = header.number({key}).value_or(0);
  return length_cm > 0 ? std::optional(mm_per_cm * length_cm) : std::nullopt;
}

}  // namespace

StoredScan describe_pet(const Header& header) {
  const bool has_cross_planes = check_direct_planes(header);
  const Index view_axis = find_axis(header, "view");
  const Index plane_axis = find_axis(header, "axial");
  if (find_axis(header, "tangential") != 1 || std::min(view_axis, plane_axis) != 2 || view_axis + plane_axis != 5) {
    throw InputError(
        "holds PET data whose `matrix axis label`s are not STIR's: the first must be tangential "
        "coordinate, and the next two view and axial coordinate");
  }
  if (header.word({"applied corrections"}).find("arccorrect") == std::string::npos) {
    throw InputError(
        "holds PET sinograms that are not arc-corrected, so their bins are unevenly spaced: "
        "arc-correct them with STIR's correct_projdata");
  }

  ScanHeader scan{.shape = {axis_size(header, plane_axis), axis_size(header, view_axis), axis_size(header, 1)},
                  .acquisition = {.modality = Modality::pet, .exam = describe_exam(header)}};
  check_shape(scan.shape);
  ScanGeometry& geometry = scan.geometry;
  geometry.angles_deg = view_angles_deg(header, scan.shape.views);
  const Index middle_bin = scan.shape.bins / 2;
  geometry.centre_bin = static_cast<double>(middle_bin);
  geometry.bin_size_mm = length_mm(header, "effective central bin size (cm)");
  if (!geometry.bin_size_mm) {
    geometry.bin_size_mm = length_mm(header, "default bin size (cm)");
  }
  if (const std::optional<double> rings_mm = length_mm(header, "distance between rings (cm)")) {
    geometry.slice_size_mm = *rings_mm / (has_cross_planes ? 2 : 1);
  }
  if (const std::optional<double> diameter_mm = length_mm(header, "inner ring diameter (cm)")) {
    geometry.radius_mm.assign(scan.shape.views,
                              *diameter_mm / 2 + length_mm(header, "average depth of interaction (cm)").value_or(0));
  }
  scan.notes.push_back(text("these are STIR's 2D PET sinograms: the views run clockwise from ", geometry.angles_deg[0],
                            " degrees, and the axis is at bin ", middle_bin));

  const TimeFrame frame = read_time_frame(header);
  if (frame.duration_s) {
    scan.acquisition.view_duration_s.assign(scan.shape.views, *frame.duration_s);
  }
  if (frame.duration_s || frame.start_s != 0) {
    scan.acquisition.view_start_s.assign(scan.shape.views, frame.start_s);
  }
  if (const std::string type = header.word({"PET data type"}); !type.empty() && type != "emission") {
    scan.findings.push_back(
        doubt(Check::header, "`PET data type` is ", header.value({"PET data type"}), ", not Emission"));
  }
  return {scan, view_axis > plane_axis};
}

}  // namespace osem::interfile
