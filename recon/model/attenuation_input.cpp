#include "recon/model/attenuation_input.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "data/metadata.hpp"
#include "data/physics/ct.hpp"
#include "data/physics/materials.hpp"
#include "data/placement.hpp"
#include "data/slices.hpp"
#include "recon/checks/body_map.hpp"
#include "recon/model/setting_words.hpp"

namespace osem {
namespace {

void convert_ct(const FilePath& file, Volume& volume, const Measurement& scan, Attributes& settings) {
  if (volume.units == Units::per_cm) {
    throw InputError(file.string(), ": is a map in 1/cm, but {ct} takes HU: give it with {mu}");
  }
  const double kev = scan.energy_kev_for("{ct}");
  scan.checks.report(file.string(), check_ct_units(volume.image));
  const bool has_kvp = volume.exam.tube_kvp > 0.0;
  const double kvp = has_kvp ? volume.exam.tube_kvp.value_or(0) : default_tube_kvp;
  volume.image = about_file(file, [&] { return hounsfield_to_mu(std::move(volume.image), kev, kvp); });
  scan.checks.note(file.string(), ": converted from HU to mu at ", kev, " keV, for ", kvp, " kVp",
                   has_kvp ? "" : " (it gives no voltage)");
  settings.insert({{"energy_kev", kev}, {"ct_kvp", kvp}});
}

void check_mu(const FilePath& file, Volume& volume, const Measurement& scan, std::optional<double> grid_voxel_mm) {
  if (volume.units == Units::hounsfield) {
    throw InputError(file.string(), ": is a CT in HU, but {mu} takes 1/cm: give it with {ct}");
  }
  if (volume.units == Units::counts || volume.units == Units::becquerel_per_ml) {
    scan.checks.report(file.string(),
                       refusal(Check::mu_units, "its units are ", find_text(describe(volume.units), "units"),
                               ", so it is an image of activity: give {mu} a map in 1/cm"));
  }
  const std::optional<double> voxel_mm = either(nearest_grid(volume).spacing.voxel_size_mm, grid_voxel_mm);
  const std::optional<double> kev = scan.energy_kev();
  scan.checks.report(file.string(), about_file(file, [&] { return check_mu_units(volume.image, kev, voxel_mm); }));
  const std::span<float> values = volume.image.values();
  const auto is_negative = [](float value) { return value < 0; };
  if (const Index negatives = std::ranges::count_if(values, is_negative); negatives > 0) {
    scan.checks.report(file.string(), doubt(Check::mu_units, negatives, " negative values of mu, down to ",
                                            std::ranges::min(values), ", were set to 0"));
    std::ranges::replace_if(values, is_negative, 0.0F);
  }
}

/// The volume's slices whose middles lie within these of the grid's.
Range slices_facing(const ImageShape& shape, const Placements& placements, const Point& shift_mm, Range wanted) {
  const auto& [own, grid] = placements;
  const Point& rise = grid.steps_mm[2];
  const auto in_slices = [&](const Point& mm) { return dot(mm, rise) / dot(rise, rise); };
  const double first = in_slices(own.origin_mm) + in_slices(shift_mm) - in_slices(grid.origin_mm) +
                       in_slices(own.steps_mm[0]) * static_cast<double>(shape.nx - 1) / 2 +
                       in_slices(own.steps_mm[1]) * static_cast<double>(shape.ny - 1) / 2;
  Range facing{};
  for (Index z = 0; z < shape.slices; ++z) {
    const double at = first + static_cast<double>(z) * in_slices(own.steps_mm[2]) + 0.5;
    if (at >= static_cast<double>(wanted.begin) && at <= static_cast<double>(wanted.end)) {
      facing = {facing.size() > 0 ? facing.begin : z, z + 1};
    }
  }
  return facing;
}

std::string describe_clipping(const Clipping& clipping) {
  return fmt::format("does not cover the body's width: {:.1f} to {:.1f} % of it is clipped and taken as air",
                     100 * clipping.least, 100 * clipping.most);
}

/// `own` is by the volume's sides. `body` is on the grid.
Finding check_sides(const Clipping& own, const BodyMap& body) {
  constexpr double trifling = 0.002;
  constexpr double gross = 0.08;
  // A map with no air in it is a medium that fills the grid, and no body.
  if (body.slices.size() > 0 && std::ranges::min(body.mu.values(body.slices)) > body.tissue_mu / 10) {
    return passed(Check::coverage, "the map fills the grid");
  }
  if (own.least > gross) {
    return refusal(Check::coverage, describe_clipping(own), ": give a map with a wider field");
  }
  if (own.most > trifling) {
    return doubt(Check::coverage, describe_clipping(own), ", so activity near the cut comes out too low");
  }
  if (const Clipping by_grid = find_clipping(body); by_grid.most > trifling) {
    return doubt(Check::coverage, "the grid ", describe_clipping(by_grid), ": give a larger {size}");
  }
  return passed(Check::coverage, "the map holds the body's width");
}

}  // namespace

std::optional<MuSource> read_mu(const Measurement& scan, const PatientGrid& grid) {
  const Study& study = scan.study;
  const std::optional<VolumeInput> input = either(scan.peak.mu, study.ct);
  if (study.ct && scan.peak.mu) {
    throw InputError("{mu} and {ct} each give the attenuation: leave out one of the two");
  }
  if (!input && study.mu_shift_mm) {
    throw InputError("{mu_shift} has no effect without {mu} or {ct}: add one, or leave it out");
  }
  if (!input) {
    return std::nullopt;
  }
  const FilePath file = input->name;
  Attributes settings{{study.ct ? "ct" : "mu", input->name}};
  if (study.mu_shift_mm) {
    settings["mu_shift_mm"] = to_word(*study.mu_shift_mm);
  }
  Volume volume = scan.read_volume(*input);
  compare_studies(file, volume.exam, scan.file, scan.acquisition().exam, scan.checks);
  about_file(file, [&] { check_finite(volume.image); });
  const std::optional<double> field = study.ct ? round_field(volume.image) : std::nullopt;
  study.ct ? convert_ct(file, volume, scan, settings) : check_mu(file, volume, scan, grid.spacing.voxel_size_mm);
  volume.units = Units::per_cm;
  const double tissue_mu = typical_mu(volume.image) / 2;
  return MuSource{input->name, std::move(volume), field, tissue_mu, std::move(settings)};
}

Image load_mu(const MuSource& source, const Measurement& scan, const PatientGrid& grid, Range slices, Range active_rows,
              const ScanGeometry& geometry) {
  const Study& study = scan.study;
  const auto& [file, volume, field, tissue_mu, settings] = source;
  const auto report = [&](const Finding& finding) { scan.checks.report(source.name, finding); };
  compare_studies(file, volume.exam, scan.file, scan.acquisition().exam, scan.checks);

  // The sides are judged on the volume's own voxels, which are finer than the grid's.
  const Range imaged = within(clipped(active_rows, slices), slices);
  const Placements placements = place(file, volume, grid, slices, scan.checks);
  const Point sizes_mm = voxel_sizes_mm(placements.volume);
  const Range facing = slices_facing(volume.image.shape(), placements, study.mu_shift_mm.value_or(Point{}), imaged);
  const Clipping beyond_sides = find_clipping({volume.image, facing, tissue_mu, sizes_mm[0], sizes_mm[1]}, field);

  Aligned mu = align(file, volume, grid, slices, study.mu_shift_mm, scan.checks);
  const double voxel_mm = grid.spacing.voxel_size_mm.value_or(1);
  const BodyMap body{mu.image, imaged, tissue_mu, voxel_mm, voxel_mm};
  // Some of the grid's slices may well be only air.
  const bool is_whole = slices.size() >= grid.shape.slices;
  const bool is_missed = mu.coverage && std::ranges::max(mu.coverage->values()) <= 0;
  const double air_mu = mu_per_cm(Material::water, scan.energy_kev().value_or(511)) / 25;
  if (is_missed || 2 * tissue_mu < air_mu || (is_whole && std::ranges::max(mu.image.values()) <= tissue_mu)) {
    report(refusal(Check::coverage, "holds only air on the grid, so it does not cover the body: give this scan's map, ",
                   "or {mu} none for sources in air"));
    return std::move(mu.image);
  }
  if (mu.coverage) {
    repeat_end_slices(mu.image, *mu.coverage);
    report(check_ends(body, *mu.coverage, grid.spacing.slice_size_mm.value_or(1), slices.begin));
  }
  report(check_sides(beyond_sides, body));
  if (scan.modality() != Modality::pet && grid.spacing.voxel_size_mm && !geometry.radius_mm.empty() &&
      geometry.radius_mm.size() == geometry.angles_deg.size()) {
    scan.report(check_orbit(body, geometry));
  }
  return std::move(mu.image);
}

void check_map_holds_counts(const Measurement& scan, Range active_rows, const Image& mu, Index first_row,
                            double voxel_size_mm, const ScanGeometry& geometry) {
  const Range facing{first_row, first_row + mu.shape().slices};
  const Range rows = clipped(active_rows, facing);
  if (rows.size() == 0) {
    return;
  }
  // Lung holds activity too.
  const BodyMap body{mu, within(rows, facing), typical_mu(mu) / 10, voxel_size_mm, voxel_size_mm};
  const ScanShape shape{rows.size(), scan.header.shape.views, scan.header.shape.bins};
  scan.report(check_shadow(body, geometry, shape, scan.read(rows, {scan.window(), scan.time_slots().begin}).counts));
}

}  // namespace osem
