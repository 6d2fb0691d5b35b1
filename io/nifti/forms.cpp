// A volume without a position is written centred on 0, with the code for "aligned". osem's extension says what is
// known of it.
#include "io/nifti/forms.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "data/metadata.hpp"
#include "data/placement.hpp"

namespace osem::nifti {
namespace {

double distance_mm(const Point& first, const Point& second) { return length_of(stepped(first, second, -1)); }

bool is_diagonal(const Placement& placement) {
  const auto& [x, y, z] = placement.steps_mm;
  return x[1] == 0 && x[2] == 0 && y[0] == 0 && y[2] == 0 && z[0] == 0 && z[1] == 0;
}

/// Voxel sizes on the identity matrix: nibabel's in RAS, or ITK's in LPS. It is what an array gets by default.
bool is_bare(const Placement& placement) {
  const auto& [x, y, z] = placement.steps_mm;
  return placement.origin_mm == Point{} && is_diagonal(placement) && x[0] * y[1] > 0 && z[2] > 0;
}

/// Only a scanner's frame has a true origin in a voxel's centre.
bool is_in_patient(const Form& form) {
  return form.frame == Frame::scanner ? !is_bare(form.placement)
                                      : form.frame == Frame::aligned && form.placement.origin_mm != Point{};
}

/// Both cannot be the scanner's if they differ.
void compare_forms(const Header& header, Volume& volume) {
  const auto is_scanners = [](const std::optional<Form>& form) {
    return form && form->frame == Frame::scanner && is_in_patient(*form);
  };
  if (!is_scanners(header.sform) || !is_scanners(header.qform)) {
    return;
  }
  const Placement& sform = header.sform->placement;
  const Placement& qform = header.qform->placement;
  const ImageShape& shape = volume.image.shape();
  const double apart_mm = std::max(distance_mm(sform.origin_mm, qform.origin_mm),
                                   distance_mm(volume_centre(shape, sform), volume_centre(shape, qform)));
  if (apart_mm > std::ranges::min(voxel_sizes_mm(sform)) / 2) {
    volume.findings.push_back(doubt(Check::position,
                                    "its sform and qform both claim the scanner's coordinates but are ", apart_mm,
                                    " mm apart; the sform is followed: set the wrong one's code to 0"));
  }
}

/// Nothing if the sizes are missing, or are the 1 that writers put for none.
std::optional<Placement> as_stored(const ImageShape& shape, Point sizes_mm) {
  std::ranges::transform(sizes_mm, sizes_mm.begin(), tidy);
  const bool are_lengths = std::ranges::all_of(sizes_mm, [](double size) { return std::isfinite(size) && size > 0; });
  return are_lengths && sizes_mm != Point{1, 1, 1} ? std::optional(centred_placement(shape, sizes_mm)) : std::nullopt;
}

/// Nothing unless osem wrote the file, and a script has not given it another affine since.
std::optional<Placement> own_placement(const Header& header, const Form& form, const ImageShape& shape) {
  constexpr double rounding_mm = 1e-3;
  const Attributes& own = header.attributes;
  if (find_text(own, "osem_content") != "image") {
    return std::nullopt;
  }
  Placement placement = find_knowledge(own, form.placement);
  if (form.frame == Frame::scanner) {
    return placement.has_position ? std::optional(placement) : std::nullopt;
  }
  if (distance_mm(volume_centre(shape, placement), {}) > rounding_mm) {
    return std::nullopt;
  }
  placement.has_position = false;
  placement.origin_mm[0] += find_number(own, "centre_x_mm").value_or(0);
  placement.origin_mm[1] += find_number(own, "centre_y_mm").value_or(0);
  return placement;
}

}  // namespace

double tidy(double value) {
  std::array<char, 32> letters{};
  const char* end = std::to_chars(letters.data(), letters.data() + letters.size(), static_cast<float>(value)).ptr;
  std::from_chars(letters.data(), end, value);
  return value;
}

std::optional<Form> chosen_form(const Header& header) {
  const bool only_qform =
      !header.sform || (!is_in_patient(*header.sform) && header.qform && is_in_patient(*header.qform));
  return only_qform ? header.qform : header.sform;
}

void place_volume(const Header& header, Volume& volume) {
  const ImageShape& shape = volume.image.shape();
  std::optional<Form> form = chosen_form(header);
  if (!form) {
    volume.placement = as_stored(shape, header.spacing_mm);
    return;
  }
  Placement& placement = form->placement;
  for (Point& step : placement.steps_mm) {
    std::ranges::transform(step, step.begin(), tidy);
  }
  compare_forms(header, volume);
  volume.placement = own_placement(header, *form, shape);
  if (volume.placement) {
    return;
  }
  if (is_bare(placement)) {
    volume.placement = as_stored(shape, voxel_sizes_mm(placement));
    volume.findings.push_back(doubt(Check::position, "its affine holds only voxel sizes, so its axes are taken as ",
                                    "stored, like those of osem's images: save it with the image's affine"));
    return;
  }
  placement.has_position = is_in_patient(*form);
  placement.has_direction = !placement.has_position;
  volume.placement = placement;
  const auto& [x, y, z] = placement.steps_mm;
  if (form->frame == Frame::atlas) {
    volume.findings.push_back(refusal(Check::position, "its affine's code is an atlas's, so it has no position in the ",
                                      "patient: register it to the scan, and save it with code 1 or 2"));
  } else if (!placement.has_position && is_diagonal(placement) && (x[0] < 0 || y[1] < 0 || z[2] > 0)) {
    volume.findings.push_back(refusal(Check::position, "its affine has no position, and its signs, which may be a ",
                                      "default, would flip it: save it with the image's affine"));
  }
}

void store_placement(const ImageShape& shape, const Placement& placement, Header& header) {
  header.spacing_mm = voxel_sizes_mm(placement);
  header.sform = placement.has_position ? Form{placement, Frame::scanner} : Form{centred_on(placement, shape, {})};
  Attributes known = describe(placement);
  if (!placement.has_position) {
    const Point centre = placement.from_axis ? volume_centre(shape, placement) : Point{};
    known.insert({{"centre_x_mm", centre[0]}, {"centre_y_mm", centre[1]}});
  }
  header.attributes = merged(known, header.attributes);
}

}  // namespace osem::nifti
