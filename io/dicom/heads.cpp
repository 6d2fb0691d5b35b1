// How the detectors of an NM file lie: which way their rows and columns run, and where the axis of rotation is.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/support/error.hpp"
#include "io/dicom/kind.hpp"
#include "io/dicom/views.hpp"

namespace osem::dicom {
namespace {

struct Head {
  Index number;  ///< From 1.
  Item item;
  std::optional<double> start_deg;
  Index first_view;
  Index views = 0;
  Flips flips{};
};

std::vector<Head> find_heads(const Item& root, const FrameOrder& order, const std::vector<double>& angles_deg) {
  std::vector<Head> heads;
  Index view = 0;
  for (const Sweep& sweep : order.sweeps) {
    if (heads.empty() || heads.back().number != sweep.head + 1) {
      heads.push_back({sweep.head + 1, root.item(DCM_DetectorInformationSequence, sweep.head),
                       angles_deg.empty() ? std::nullopt : std::optional(angles_deg[view]), view});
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
    const std::vector<double> cosines = head.item.numbers(DCM_ImageOrientationPatient, 6);
    if (!cosines.empty() && std::abs(cosines[2]) > 0.9) {
      throw InputError("has frames on their side (", Tag(DCM_ImageOrientationPatient), " is ",
                       head.item.text(DCM_ImageOrientationPatient), "): store them with rows across the patient");
    }
    const bool to_feet = oriented_angle_deg(head.item) ? cosines[5] < 0 : first_to_feet.value_or(true);
    first_to_feet = first_to_feet.value_or(to_feet);
    head.flips.rows = to_feet != first_to_feet;
  }
  return first_to_feet.value_or(true);
}

void orient_bins(std::vector<Head>& heads, ScanHeader& header) {
  constexpr double within_15_degrees = 0.966;
  const auto orientation = [](const Head& head) { return head.item.text(DCM_ImageOrientationPatient); };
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
                                   Tag(DCM_ImageOrientationPatient), " is ", orientation(head));
    if (agreement < -within_15_degrees && !is_placeholder) {
      head.flips.bins = true;
      header.findings.push_back(
          doubt(Check::position, facts + ", so its columns are read in reverse: check the image's left and right"));
    } else if (agreement < within_15_degrees) {
      header.findings.push_back(
          doubt(Check::position, facts + ", which disagree; the angle is followed: check the image's left and right"));
    }
  }
}

/// The offset is to the right in a stored frame. Corrected Image says whether the frames were already shifted by it.
void read_centre(const Item& root, const std::vector<Head>& heads, ScanHeader& header) {
  if (!header.geometry.bin_size_mm || is_corrected(root, "COR")) {
    return;
  }
  std::vector<double> offsets_mm;
  double mean_mm = 0;
  for (const Head& head : heads) {
    offsets_mm.push_back(head.item.number(DCM_CenterOfRotationOffset).value_or(0) * (head.flips.bins ? -1 : 1));
    mean_mm += offsets_mm.back() / static_cast<double>(heads.size());
  }
  if (mean_mm != 0) {
    header.geometry.centre_bin =
        static_cast<double>(header.shape.bins - 1) / 2 + mean_mm / *header.geometry.bin_size_mm;
    header.notes.push_back(text("the centre is at bin ", *header.geometry.centre_bin, ", from ",
                                Tag(DCM_CenterOfRotationOffset), "; {centre} overrides it"));
  }
  if (const auto [low, high] = std::ranges::minmax(offsets_mm); high - low > *header.geometry.bin_size_mm / 10) {
    header.findings.push_back(
        doubt(Check::centre, "the detectors' centres of rotation differ by ", high - low, " mm; the mean is used"));
  }
}

void warn_of_unmodelled(const Head& head, std::vector<Finding>& findings) {
  for (const Tag tag : {DCM_GantryDetectorTilt, DCM_ZoomCenter}) {
    if (std::ranges::any_of(head.item.numbers(tag), [](double value) { return std::abs(value) > 1; })) {
      findings.push_back(
          doubt(Check::orbit, tag, " of detector ", head.number, " is ", head.item.text(tag), ", but is taken as 0"));
    }
  }
}

/// A frame is about as wide as the crystal, divided by the zoom. Some files give the field after the zoom.
void check_pixel_size(const Head& head, ScanHeader& header) {
  const std::vector<double> field_mm = head.item.numbers(DCM_FieldOfViewDimensions);
  const ScanGeometry& geometry = header.geometry;
  if (field_mm.empty() || std::ranges::max(field_mm) <= 0 || !geometry.bin_size_mm || !geometry.slice_size_mm) {
    return;
  }
  const double frame_mm = std::max(*geometry.bin_size_mm * static_cast<double>(header.shape.bins),
                                   *geometry.slice_size_mm * static_cast<double>(header.shape.slices));
  const std::optional<double> zoom = head.item.positive(DCM_ZoomFactor);
  const auto factor = [&](double times) {
    const double ratio = frame_mm * times / std::ranges::max(field_mm);
    return std::max(ratio, 1 / ratio);
  };
  const double misfit = std::min(factor(1), factor(zoom.value_or(1)));
  const std::string facts = text("its frames are ", frame_mm, " mm wide by ", Tag(DCM_PixelSpacing),
                                 ", and its field of view ", std::ranges::max(field_mm), " mm by ",
                                 Tag(DCM_FieldOfViewDimensions), zoom ? text(" at a zoom of ", *zoom) : "");
  constexpr double usual = 1.7;
  constexpr double impossible = 2.5;
  if (misfit <= usual) {
    header.findings.push_back(passed(Check::pixel_size, facts));
  } else {
    header.findings.push_back({Check::pixel_size, zoom && misfit > impossible ? Verdict::refusal : Verdict::warning,
                               facts + ": if the pixels' size is wrong, give {bin_size} and {slice_size}"});
  }
}

/// Siemens gives the width of its hexagonal holes across their corners.
std::optional<Holes> read_holes(const Item& root) {
  const auto first = [&](const PrivateTag& tag) {
    const std::vector<double> sizes_mm = root.private_numbers<float>(tag);
    return sizes_mm.empty() || !std::isfinite(sizes_mm[0]) ? 0 : sizes_mm[0];
  };
  const Holes holes{first(tags::siemens_hole_width) * std::numbers::sqrt3 / 2, first(tags::siemens_septum),
                    first(tags::siemens_hole_length)};
  return std::min({holes.diameter_mm, holes.septum_mm, holes.length_mm}) > 0 ? std::optional(holes) : std::nullopt;
}

}  // namespace

std::vector<Flips> read_heads(const Item& root, const FrameOrder& order, ScanHeader& header) {
  std::vector<Head> heads = find_heads(root, order, header.geometry.angles_deg);
  header.acquisition.heads = order.sweeps.size() == 1 ? merged_heads(root, order) : std::ssize(heads);
  header.acquisition.holes = read_holes(root);
  header.acquisition.collimator_name = heads.front().item.text(DCM_CollimatorGridName);
  header.acquisition.axis.rows_run_to_feet = orient_rows(heads);
  orient_bins(heads, header);
  read_centre(root, heads, header);
  check_pixel_size(heads.front(), header);
  std::vector<Flips> flips;
  std::vector<FirstFrame> first_frames;
  for (const Head& head : heads) {
    warn_of_unmodelled(head, header.findings);
    flips.insert(flips.end(), head.views, head.flips);
    first_frames.push_back({head.item.numbers(DCM_ImagePositionPatient, 3), head.first_view, head.flips.bins});
  }
  read_axis_position(root, first_frames, header);
  return flips;
}

}  // namespace osem::dicom
