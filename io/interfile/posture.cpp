// How the patient lay. A header's axes are the gantry's: those of a patient who lies supine and head first.
#include <cmath>
#include <map>
#include <numbers>

#include "io/interfile/dialect.hpp"
#include "io/interfile/kinds.hpp"

namespace osem::interfile {
namespace {

/// The side of the patient that faces the floor, by the words for lying on it and DICOM's letters.
std::optional<Point> lowest_side(const std::string& rotation) {
  const std::map<std::string, Point> sides{{"supine", {0, 1, 0}}, {"s", {0, 1, 0}},    {"prone", {0, -1, 0}},
                                           {"p", {0, -1, 0}},     {"left", {1, 0, 0}}, {"dl", {1, 0, 0}},
                                           {"right", {-1, 0, 0}}, {"dr", {-1, 0, 0}}};
  const auto found = sides.find(replaced(replaced(rotation, "decubitus", ""), "lateral", ""));
  return found != sides.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

std::optional<Directions> read_gantry(const Header& header, std::vector<Finding>& findings) {
  // XMedCon guesses these from the first frame's orientation, and its angles are the patient's anyway.
  if (is_from_xmedcon(header)) {
    return std::nullopt;
  }
  const auto word = [&](const char* key) { return replaced(replaced(header.word({key}), "-", ""), "unknown", ""); };
  const std::string orientation = word("patient orientation");
  std::string rotation = word("patient rotation");
  const bool has_letters = orientation.starts_with("hf") || orientation.starts_with("ff");
  if (has_letters && rotation.empty()) {
    rotation = orientation.substr(2);
  }
  if (orientation.empty() && rotation.empty()) {
    return std::nullopt;
  }
  const bool feet_in = orientation.starts_with("feet") || orientation.starts_with("ff");
  const std::optional<Point> down = lowest_side(rotation.empty() ? "supine" : rotation);
  const std::string lying = trimmed(header.value({"patient orientation"}) + " " + header.value({"patient rotation"}));
  if (!down || !(orientation.empty() || has_letters || feet_in || orientation.starts_with("head"))) {
    findings.push_back(doubt(Check::position, "`patient orientation` and `patient rotation` are '", lying,
                             "', so the axes stay the gantry's: make them head_in or feet_in, and supine, prone, left ",
                             "or right"));
    return std::nullopt;
  }
  const double inwards = feet_in ? -1 : 1;
  const Directions gantry{stepped({}, {(*down)[1], -(*down)[0], 0}, inwards), *down, Point{0, 0, inwards}};
  if (gantry != AxisPosition{}.directions) {
    findings.push_back(passed(Check::position, "the gantry's axes are turned to those of a patient who lay ", lying));
  }
  return gantry;
}

void turn_to_patient(const Header& header, StoredScan& scan) {
  const std::optional<Directions> gantry = read_gantry(header, scan.header.findings);
  if (!gantry || *gantry == AxisPosition{}.directions) {
    return;
  }
  // Feet first, a slice is seen from its other side: the camera turns the other way, and the bins run backwards.
  const double sense = (*gantry)[2][2];
  const double floor_deg = std::round(std::atan2((*gantry)[1][0], (*gantry)[1][1]) * 180 / std::numbers::pi);
  ScanGeometry& geometry = scan.header.geometry;
  for (double& angle : geometry.angles_deg) {
    angle = floor_deg + sense * angle;
  }
  scan.mirrored = sense < 0;
  if (scan.mirrored && geometry.centre_bin) {
    geometry.centre_bin = static_cast<double>(scan.header.shape.bins - 1) - *geometry.centre_bin;
  }
  scan.header.acquisition.axis = {.rows_run_to_feet = sense > 0, .directions = *gantry};
  scan.header.notes.push_back(scan.header.findings.back().words);
}

}  // namespace osem::interfile
