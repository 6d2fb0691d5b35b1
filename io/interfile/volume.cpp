#include <algorithm>
#include <cmath>

#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "data/support/memory_size.hpp"
#include "io/interfile/data_file.hpp"
#include "io/interfile/dialect.hpp"
#include "io/interfile/kinds.hpp"

namespace osem::interfile {
namespace {

bool is_osems(const Header& header) { return header.has({";# osem osem_version", ";# osem has_position"}); }

void check_transverse(const Header& header) {
  const std::string orientation = header.word({"slice orientation"});
  if (orientation == "coronal" || orientation == "sagittal" || header.word({"oblique reconstruction"}) == "y") {
    throw InputError("its slices are ", orientation == "coronal" || orientation == "sagittal" ? orientation : "oblique",
                     ", and Interfile does not say which way they face: export transverse slices");
  }
  for (const auto& [key, label] :
       {std::pair{"matrix axis label [1]", "x"}, {"matrix axis label [2]", "y"}, {"matrix axis label [3]", "z"}}) {
    if (header.has({key}) && header.word({key}) != label) {
      throw InputError("`", key, "` is ", header.value({key}), ": a volume's axes must be x, y and z");
    }
  }
}

/// For Analyze's sake, STIR's .ahv gives `slice thickness (pixels)` in mm, with 0.00001 added to a whole number. The
/// true value, or a formula for it, is in a comment.
std::optional<double> analyze_thickness_mm(const Header& header, double pixel_mm) {
  const std::string comment = header.value({";slice thickness (pixels)"});
  const std::optional<double> given = comment.empty() ? std::nullopt : header.number({"slice thickness (pixels)"});
  if (!given) {
    return std::nullopt;
  }
  constexpr double rounding = 1e-4;
  const double true_mm = to_number(comment).value_or(0) * pixel_mm;
  if (comment.find('/') == std::string::npos && !(std::abs(true_mm / *given - 1) < rounding)) {
    return std::nullopt;
  }
  return std::abs(*given - std::round(*given)) < rounding ? std::round(*given) : *given;
}

/// The third is negative if the slices run from the feet to the head.
std::optional<Point> read_sizes_mm(const Header& header) {
  const std::optional<double> x = header.length({"scaling factor (mm/pixel) [1]", "scale factor (mm/pixel) [1]"});
  if (!x) {
    return std::nullopt;
  }
  const double y = header.length({"scaling factor (mm/pixel) [2]", "scale factor (mm/pixel) [2]"}).value_or(*x);
  const std::optional<double> z = header.number(
      {"scaling factor (mm/pixel) [3]", "scale factor (mm/pixel) [3]", ";# scaling factor (mm/pixel) [3]"});
  const auto in_pixels = header.number({"centre-centre slice separation (pixels)", "slice thickness (pixels)"});
  return Point{*x, y, z.value_or(analyze_thickness_mm(header, *x).value_or(in_pixels.value_or(1) * (*x + y) / 2))};
}

std::optional<double> first_pixel_offset_mm(const Header& header, int axis) {
  return header.number({text("first pixel offset (mm) [", axis, "]")});
}

/// How far the middle of a row or column is from the scanner's axis. Without a shift STIR's offset is -(N / 2) voxels.
/// In PET that is where the first voxel lies, but in SPECT it stands for a centred grid.
double middle_mm(const Header& header, int axis, Index voxels, double size_mm) {
  constexpr double rounding = 0.01;
  const Index middle = voxels / 2;
  const double offset_mm = first_pixel_offset_mm(header, axis).value_or(0);
  // Converters put 0 for both where they know none.
  const bool is_given = first_pixel_offset_mm(header, axis) &&
                        (offset_mm != 0 || first_pixel_offset_mm(header, 3 - axis) != 0.0 || is_osems(header));
  double shift = is_given ? offset_mm / size_mm + static_cast<double>(middle) : 0;
  const std::string modality = header.word({"imaging modality"});
  const bool is_pet = modality == "pt" || modality == "pet" ||
                      (header.word({"type of data"}) == "pet" && modality != "nm" && modality != "nucmed");
  // Other writers give a centred grid its true offset.
  if (voxels % 2 == 0 && (is_pet || (std::abs(shift - 0.5) < rounding && !is_osems(header)))) {
    shift -= 0.5;
  }
  return std::abs(shift) < rounding ? 0 : shift * size_mm;
}

/// Moves a centred placement to where the offsets put it about the scanner's axis.
void follow_offsets(const Header& header, Volume& volume) {
  const ImageShape& shape = volume.image.shape();
  Placement& placement = *volume.placement;
  const auto [x, y, z] = voxel_sizes_mm(placement);
  const Point middle{middle_mm(header, 1, shape.nx, x), middle_mm(header, 2, shape.ny, y), 0};
  placement.origin_mm = stepped(placement.origin_mm, middle);
  placement.from_axis = true;
  if (3 * std::abs(middle[0]) > x * static_cast<double>(shape.nx) ||
      3 * std::abs(middle[1]) > y * static_cast<double>(shape.ny)) {
    volume.findings.push_back(
        refusal(Check::position, "its `first pixel offset` puts its middle ", middle[0], ",", middle[1],
                " mm from the scanner's axis, so it may count from elsewhere: ", "mend it, or remove it"));
  }
  // The first slice is at 0 for STIR, and half of the length before 0 for writers that centre all three axes.
  const double along_mm = first_pixel_offset_mm(header, 3).value_or(0);
  const double centred_mm = -z * static_cast<double>(shape.slices - 1) / 2;
  if (std::abs(along_mm) > z / 100 && std::abs(along_mm - centred_mm) > 0.51 * z) {
    volume.findings.push_back(refusal(Check::position, "its `first pixel offset (mm) [3]` is ", along_mm,
                                      ", but the scan's rows have no known place along the gantry: make it 0, and ",
                                      "give the slices that face the rows"));
  }
}

/// By the header's keys, which give no position in the patient.
void place_in_gantry(const Header& header, Volume& volume) {
  const std::optional<Point> sizes = read_sizes_mm(header);
  if (!sizes) {
    return;
  }
  Placement& placement = volume.placement.emplace(centred_placement(volume.image.shape(), *sizes));
  // XMedCon converts any volume, and osem gives offsets whenever it knows the axis.
  if (first_pixel_offset_mm(header, 1) || !(is_from_xmedcon(header) || is_osems(header))) {
    follow_offsets(header, volume);
  }
  const std::optional<Directions> gantry = read_gantry(header, volume.findings);
  placement.has_direction = gantry || (*sizes)[2] < 0;
  if (gantry) {
    placement.origin_mm = to_patient(*gantry, placement.origin_mm);
    std::ranges::for_each(placement.steps_mm, [&](Point& step) { step = to_patient(*gantry, step); });
  }
}

/// Only osem's own comments give a position.
std::optional<Placement> read_position(const Header& header) {
  const auto point = [&](const char* key) {
    const std::vector<double> numbers = header.numbers({key});
    if (numbers.size() != 3) {
      throw InputError("`", key, "` has ", numbers.size(), " values: it needs x, y and z");
    }
    return Point{numbers[0], numbers[1], numbers[2]};
  };
  if (header.has({";# LPS origin (mm)"})) {
    return Placement{point(";# LPS origin (mm)"),
                     {point(";# LPS step (mm) [1]"), point(";# LPS step (mm) [2]"), point(";# LPS step (mm) [3]")},
                     true};
  }
  return std::nullopt;
}

Units read_units(const Header& header) {
  const std::string word = header.word({";# Units of data (ECT)", "quantification units"});
  if (word.empty() || to_number(word)) {
    return find_units(header.own_attributes());
  }
  return word == "mu" || word == "cm-1" ? Units::per_cm : find_units({{"units", word}});
}

}  // namespace

ImageShape volume_shape(const Header& header) {
  const ImageShape shape{header.whole({"matrix size [3]", "number of slices", "total number of images"}),
                         header.whole({"matrix size [2]"}), header.whole({"matrix size [1]"})};
  check_shape(shape);
  return shape;
}

Volume load_volume(const Header& header) {
  check_transverse(header);
  const ImageShape shape = volume_shape(header);
  if (const Index images = header.whole({"total number of images"}, 1); images > shape.slices) {
    throw InputError("holds ", images, " images, but a volume has ", shape.slices,
                     " slices: export one volume, of one energy window");
  }
  check_fits_memory("the image", shape.size() * Index{sizeof(float)});
  Volume volume{Image(shape, DataReader(describe_data(header), shape.size()).read({.run = shape.size()})),
                read_position(header), read_units(header), describe_exam(header)};
  if (!volume.placement) {
    place_in_gantry(header, volume);
  }
  return header.has({backwards_key}) ? with_slices_reversed(std::move(volume)) : std::move(volume);
}

}  // namespace osem::interfile
