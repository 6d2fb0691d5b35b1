// Where the axis of rotation is in the patient. Makers mean different points by a detector's Image Position.
#include <Eigen/Geometry>
#include <algorithm>
#include <array>
#include <cmath>

#include "data/support/words.hpp"
#include "data/tilt.hpp"
#include "io/dicom/kind.hpp"
#include "io/dicom/views.hpp"

namespace osem::dicom {
namespace {

/// x and y in the patient, in mm.
using Spot = Eigen::Vector2d;

Spot spot_of(const FirstFrame& frame) { return {frame.position_mm[0], frame.position_mm[1]}; }

struct Posture {
  std::array<const char*, 2> codes;
  const char* word;
  const char* term;  ///< In Patient Position, after HF or FF.
  std::array<double, 2> up;
};

constexpr std::array postures{
    Posture{{"40199007", "F-10340"}, "supine", "S", {0, -1}}, Posture{{"1240000", "F-10310"}, "prone", "P", {0, 1}},
    Posture{{"102536004", "F-10319"}, "left", "DL", {-1, 0}}, Posture{{"102535000", "F-10317"}, "right", "DR", {1, 0}}};

/// Which way is up from the table, whichever end of the patient goes in first.
Spot upwards(const Item& root, std::vector<Finding>& findings) {
  const Item code = root.item(DCM_PatientOrientationCodeSequence).item(DCM_PatientOrientationModifierCodeSequence);
  const std::string meaning = code.text(DCM_CodeMeaning);
  const std::vector<std::string> words = words_of(meaning);
  const std::string position = root.text(DCM_PatientPosition);
  for (const Posture& posture : postures) {
    if (std::ranges::count(posture.codes, code.text(DCM_CodeValue)) > 0 ||
        (!words.empty() && words[0] == posture.word) || position == text("HF", posture.term) ||
        position == text("FF", posture.term)) {
      return {posture.up[0], posture.up[1]};
    }
  }
  if (!words.empty()) {
    findings.push_back(doubt(Check::position, "the patient's position is '", meaning,
                             "', which is taken as supine: check that the image lies on the CT"));
  }
  return {0, -1};
}

/// The axis, if each Image Position is the corner of its own frame: at the detector, or in the plane of the axis.
std::optional<Spot> axis_from_frames(const std::vector<FirstFrame>& frames, const ScanGeometry& geometry,
                                     double half_width, bool at_detector) {
  if (geometry.angles_deg.empty() || (at_detector && geometry.radius_mm.empty())) {
    return std::nullopt;
  }
  std::vector<Spot> axes;
  Spot mean = Spot::Zero();
  for (const FirstFrame& frame : frames) {
    const double angle = radians(geometry.angles_deg[frame.view]);
    const Spot along_row = Spot(-std::cos(angle), std::sin(angle)) * (frame.is_mirrored ? -1.0 : 1.0);
    const Spot outwards(std::sin(angle), std::cos(angle));
    axes.emplace_back(spot_of(frame) + half_width * along_row -
                      (at_detector ? geometry.radius_mm[frame.view] : 0) * outwards);
    mean += axes.back() / static_cast<double>(frames.size());
  }
  const bool agree = std::ranges::all_of(axes, [&](const Spot& axis) { return (axis - mean).norm() < half_width / 4; });
  return agree ? std::optional(mean) : std::nullopt;
}

/// Of the readings of Image Position that put the axis near x = 0, the one nearest the origin.
std::optional<Spot> likeliest_axis(const std::vector<FirstFrame>& frames, Maker maker, double half_width,
                                   ScanHeader& header) {
  const double near_mm = half_width / 4;
  const Spot given = spot_of(frames.front());
  const bool is_shared =
      std::ranges::all_of(frames, [&](const FirstFrame& frame) { return (spot_of(frame) - given).norm() <= near_mm; });
  // The first voxel of a grid of bins x bins, as GE has it; or the axis itself.
  const Spot from_grid = given + Spot(half_width, half_width);
  std::vector<Spot> axes = is_shared ? std::vector{from_grid, given} : std::vector<Spot>();
  if (!is_shared || (frames.size() == 1 && maker != Maker::ge)) {
    for (const bool at_detector : {true, false}) {
      if (const std::optional<Spot> axis = axis_from_frames(frames, header.geometry, half_width, at_detector)) {
        axes.push_back(*axis);
      }
    }
  }
  if (!is_shared) {
    if (axes.empty()) {
      header.findings.push_back(doubt(Check::position, "the detectors disagree in ", Tag(DCM_ImagePositionPatient),
                                      ", so the axis of rotation has no known place in the patient"));
    }
    return axes.empty() ? std::nullopt : std::optional(axes.front());
  }
  std::erase_if(axes, [&](const Spot& axis) { return std::abs(axis.x()) >= near_mm; });
  if (axes.empty()) {
    if (std::abs(from_grid.x()) > half_width / 2) {
      header.findings.push_back(doubt(Check::position, Tag(DCM_ImagePositionPatient), " puts the axis of rotation ",
                                      from_grid.x(), " mm aside: check that the image lies on the CT"));
    }
    return from_grid;
  }
  std::ranges::stable_sort(axes, {}, [](const Spot& axis) { return axis.norm(); });
  if (axes.size() > 1 && axes[0].norm() > near_mm) {
    header.findings.push_back(doubt(
        Check::position, Tag(DCM_ImagePositionPatient), " puts the axis of rotation at y = ", axes[0].y(),
        " mm, or by another convention at ", axes[1].y(), "; the first is used: check that the image lies on the CT"));
  }
  return axes[0];
}

std::optional<Spot> find_axis(const Item& root, const std::vector<FirstFrame>& frames, double half_width,
                              ScanHeader& header) {
  const Maker maker = maker_of(root);
  const Spot given = spot_of(frames.front());
  const std::optional<double> height = root.item(DCM_RotationInformationSequence).number(DCM_TableHeight);
  if (!height || maker == Maker::ge || (maker != Maker::siemens && given.y() != 0)) {
    return likeliest_axis(frames, maker, half_width, header);
  }
  header.notes.push_back(
      text("the axis of rotation is ", Tag(DCM_TableHeight), " above the origin, as Siemens places it"));
  // x is either the axis's own, or that of a corner of a detector that is centred on x = 0.
  return Spot(Spot(std::abs(given.x()) < half_width / 4 ? given.x() : 0, 0) + *height * upwards(root, header.findings));
}

/// Siemens' matrix, by rows, takes the camera's coordinates to the CT's.
void register_to_ct(const Item& root, Point& first_row_mm, ScanHeader& header) {
  const std::vector<double> values = root.private_numbers<double>(tags::siemens_registration);
  if (std::ranges::all_of(values, [](double value) { return value == 0; })) {
    return;
  }
  using Matrix = Eigen::Matrix<double, 4, 4, Eigen::RowMajor>;
  const Matrix matrix = values.size() == 16 ? Matrix(values.data()) : Matrix(Matrix::Zero());
  const Eigen::Matrix3d turn = matrix.topLeftCorner<3, 3>();
  const auto columns = [](const Eigen::Matrix3d& of) {
    return Directions{{{of(0, 0), of(1, 0), of(2, 0)}, {of(0, 1), of(1, 1), of(2, 1)}, {of(0, 2), of(1, 2), of(2, 2)}}};
  };
  if (!matrix.allFinite() || !is_slight_tilt(columns(turn)) ||
      !matrix.row(3).isApprox(Eigen::RowVector4d::UnitW(), 1e-6)) {
    header.findings.push_back(doubt(Check::position,
                                    "Siemens' registration (0043,1002) is not a shift and a small turn, ",
                                    "and is ignored: check that the image lies on the CT"));
    return;
  }
  const Eigen::Vector3d before(first_row_mm.data());
  const Eigen::Vector3d after = turn * before + matrix.topRightCorner<3, 1>();
  first_row_mm = {after.x(), after.y(), after.z()};
  // The file rounds the matrix, and voxels must keep their size.
  header.acquisition.axis.directions = columns(Eigen::Quaterniond(turn).normalized().toRotationMatrix());
  header.notes.push_back(
      text("Siemens' registration to the CT moves the first row by ", (after - before).norm(), " mm"));
}

}  // namespace

void read_axis_position(const Item& root, const std::vector<FirstFrame>& frames, ScanHeader& header) {
  if (frames.front().position_mm.empty() || !header.geometry.bin_size_mm) {
    return;
  }
  std::vector<FirstFrame> placed = frames;
  std::erase_if(placed, [](const FirstFrame& frame) { return frame.position_mm.empty(); });
  const double half_width = *header.geometry.bin_size_mm * static_cast<double>(header.shape.bins - 1) / 2;
  if (const std::optional<Spot> axis = find_axis(root, placed, half_width, header)) {
    Point first_row_mm{axis->x(), axis->y(), frames.front().position_mm[2]};
    register_to_ct(root, first_row_mm, header);
    header.acquisition.axis.first_row_mm = first_row_mm;
  }
}

}  // namespace osem::dicom
