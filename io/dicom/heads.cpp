#include "io/dicom/heads.hpp"

#include <algorithm>
#include <cmath>

#include "data/error.hpp"
#include "io/dicom/orbit.hpp"
#include "io/letter_case.hpp"

namespace osem::dicom {
namespace {

struct Head {
  Index number;  ///< From 1.
  Item item;
  std::optional<double> start_deg;
  Index views = 0;
  Flips flips{};
};

std::vector<Head> find_heads(const Item& root, const FrameOrder& order, const std::vector<double>& angles_deg) {
  std::vector<Head> heads;
  Index view = 0;
  for (const Sweep& sweep : order.sweeps) {
    if (heads.empty() || heads.back().number != sweep.head + 1) {
      heads.push_back({sweep.head + 1, root.item(tags::detector_information_sequence, sweep.head),
                       angles_deg.empty() ? std::nullopt : std::optional(angles_deg[view])});
    }
    heads.back().views += std::ssize(sweep.steps);
    view += std::ssize(sweep.steps);
  }
  return heads;
}

/// Returns whether the first head's rows run to the feet.
bool orient_rows(std::vector<Head>& heads) {
  std::optional<bool> first_to_feet;
  for (Head& head : heads) {
    const std::vector<double> cosines = head.item.numbers(tags::image_orientation_patient, 6);
    if (!cosines.empty() && std::abs(cosines[2]) > 0.9) {
      throw InputError("has frames on their side (", tags::image_orientation_patient, " is ",
                       head.item.text(tags::image_orientation_patient), "): store them with rows across the patient");
    }
    const bool to_feet = oriented_angle_deg(head.item) ? cosines[5] < 0 : first_to_feet.value_or(true);
    first_to_feet = first_to_feet.value_or(to_feet);
    head.flips.rows = to_feet != first_to_feet;
  }
  return first_to_feet.value_or(true);
}

void orient_bins(std::vector<Head>& heads, ScanHeader& header) {
  constexpr double within_15_degrees = 0.966;
  const auto orientation = [](const Head& head) { return head.item.text(tags::image_orientation_patient); };
  // One orientation for heads that face different ways cannot be meant.
  const bool is_placeholder =
      heads.size() > 1 && heads[0].start_deg != heads[1].start_deg && orientation(heads[0]) == orientation(heads[1]);
  for (Head& head : heads) {
    if (!head.start_deg || orientation(head).empty()) {
      continue;
    }
    const std::optional<double> oriented = oriented_angle_deg(head.item);
    const double agreement = oriented ? std::cos(radians(*oriented - *head.start_deg)) : 0;
    const std::string facts = text("detector ", head.number, " starts at ", *head.start_deg, " degrees and its ",
                                   tags::image_orientation_patient, " is ", orientation(head));
    if (agreement < -within_15_degrees && !is_placeholder) {
      head.flips.bins = true;
      header.findings.push_back(
          doubt(Check::header, facts + ", so its columns are read in reverse: check the image's left and right"));
    } else if (agreement < within_15_degrees) {
      header.findings.push_back(
          doubt(Check::header, facts + ", which disagree; the angle is followed: check the image's left and right"));
    }
  }
}

std::optional<Point> find_first_row(const Item& root, const std::vector<Head>& heads, ScanHeader& header) {
  const std::vector<double> position = heads.front().item.numbers(tags::image_position_patient, 3);
  if (position.empty() || !header.geometry.bin_size_mm) {
    return std::nullopt;
  }
  const double half_width = *header.geometry.bin_size_mm * static_cast<double>(header.shape.bins - 1) / 2;
  const std::optional<double> table_height = root.item(tags::rotation_information_sequence).number(tags::table_height);
  const std::string maker = lower_case(header.acquisition.manufacturer);
  if (table_height && (maker.starts_with("siemens") || (position[1] == 0 && !maker.starts_with("ge")))) {
    header.notes.push_back(text("the axis of rotation is at y = -", tags::table_height, ", as Siemens places it"));
    // x is either the axis's own, or that of a corner of a detector that is centred on x = 0.
    return Point{std::abs(position[0]) < half_width / 4 ? position[0] : 0, -*table_height, position[2]};
  }
  for (const Head& head : heads) {
    const std::vector<double> other = head.item.numbers(tags::image_position_patient, 3);
    if (!other.empty() && std::hypot(other[0] - position[0], other[1] - position[1]) > half_width / 4) {
      header.findings.push_back(doubt(Check::header, "the detectors differ in ", tags::image_position_patient,
                                      ", so the axis of rotation has no known place in the patient"));
      return std::nullopt;
    }
  }
  return Point{position[0] + half_width, position[1] + half_width, position[2]};
}

/// The offset is to the right in a stored frame. Corrected Image says whether the frames were already shifted by it.
void read_centre(const Item& root, const std::vector<Head>& heads, ScanHeader& header) {
  if (!header.geometry.bin_size_mm || root.text(tags::corrected_image).find("COR") != std::string::npos) {
    return;
  }
  std::vector<double> offsets_mm;
  double mean_mm = 0;
  for (const Head& head : heads) {
    offsets_mm.push_back(head.item.number(tags::center_of_rotation_offset).value_or(0) * (head.flips.bins ? -1 : 1));
    mean_mm += offsets_mm.back() / static_cast<double>(heads.size());
  }
  if (mean_mm != 0) {
    header.geometry.centre_bin =
        static_cast<double>(header.shape.bins - 1) / 2 + mean_mm / *header.geometry.bin_size_mm;
    header.notes.push_back(text("the centre is at bin ", *header.geometry.centre_bin, ", from ",
                                tags::center_of_rotation_offset, "; --centre overrides it"));
  }
  if (const auto [low, high] = std::ranges::minmax(offsets_mm); high - low > *header.geometry.bin_size_mm / 10) {
    header.findings.push_back(
        doubt(Check::header, "the detectors' centres of rotation differ by ", high - low, " mm; the mean is used"));
  }
}

void warn_of_unmodelled(const Head& head, std::vector<Finding>& findings) {
  for (const Tag tag : {tags::gantry_detector_tilt, tags::zoom_center}) {
    if (std::ranges::any_of(head.item.numbers(tag), [](double value) { return std::abs(value) > 1; })) {
      findings.push_back(
          doubt(Check::header, tag, " of detector ", head.number, " is ", head.item.text(tag), ", but is taken as 0"));
    }
  }
}

}  // namespace

std::vector<Flips> read_heads(const Item& root, const FrameOrder& order, ScanHeader& header) {
  std::vector<Head> heads = find_heads(root, order, header.geometry.angles_deg);
  header.acquisition.heads = std::ssize(heads);
  header.acquisition.collimator_name = heads.front().item.text(tags::collimator_grid_name);
  header.acquisition.axis.rows_run_to_feet = orient_rows(heads);
  orient_bins(heads, header);
  header.acquisition.axis.first_row_mm = find_first_row(root, heads, header);
  read_centre(root, heads, header);
  std::vector<Flips> flips;
  for (const Head& head : heads) {
    warn_of_unmodelled(head, header.findings);
    flips.insert(flips.end(), head.views, head.flips);
  }
  return flips;
}

}  // namespace osem::dicom
