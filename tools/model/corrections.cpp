#include "tools/model/corrections.hpp"

#include <algorithm>
#include <cmath>

#include "data/physics/table_builder.hpp"
#include "data/slices.hpp"
#include "projector/projection.hpp"
#include "tools/flags/values.hpp"
#include "tools/log.hpp"
#include "tools/model/attenuation_input.hpp"
#include "tools/model/calibration.hpp"
#include "tools/model/count_review.hpp"

namespace osem {
namespace {

/// A footprint shares a voxel's area out among the bins.
std::unique_ptr<Projector> plan_lines(double voxel_size_mm, const System& system) {
  const TableShape& shape = system.stored.tables.shape();
  const Tables footprints = build_tables({system.geometry, shape.bins, {shape.ny, shape.nx, voxel_size_mm}});
  return make_projector(footprints, Subsets::choose(shape.views, std::nullopt, std::nullopt),
                        {.backend = Backend::cpu, .slices = system.grid.shape.slices});
}

/// exp(+integral of mu) along each bin's line.
Buffer<float> line_attenuation(const Corrections& corrections, const Image& mu_per_cm) {
  constexpr double mm_per_cm = 10;
  const double side_mm = corrections.voxel_size_mm;
  const double length_cm = side_mm * side_mm / corrections.geometry.bin_size_mm.value_or(1) / mm_per_cm;
  Buffer<float> factors = forward_project(*corrections.lines, mu_per_cm);
  for (float& factor : factors) {
    factor = static_cast<float>(std::exp(factor * length_cm));
  }
  return factors;
}

void add_attenuation(Corrections& corrections, MuMap map, const Measurement& scan, const System& system) {
  const std::optional<double>& voxel_size_mm = system.grid.spacing.voxel_size_mm;
  if (!voxel_size_mm) {
    throw InputError("attenuation needs the voxel size: give it with {voxel_size}, or {bin_size}");
  }
  corrections.settings.merge(map.settings);
  corrections.mu_per_cm = std::move(map.mu_per_cm);
  corrections.voxel_size_mm = *voxel_size_mm;
  corrections.geometry = system.geometry;
  if (scan.modality() == Modality::pet) {
    if (system.geometry.angles_deg.empty() || !system.geometry.bin_size_mm) {
      throw InputError("attenuation along lines needs the angles and the bin size: give {arc} and {bin_size}");
    }
    corrections.lines = plan_lines(*voxel_size_mm, system);
    corrections.settings["attenuation"] = "per line";
    return;
  }
  if (scan.modality() == Modality::unknown && system.geometry.radius_mm.empty()) {
    scan.report(doubt(Check::attenuation, "does not say whether it is SPECT or PET, so it is attenuated as SPECT: ",
                      "give {modality} spect or {modality} pet"));
  }
  const AttenuationMap checked(copy_slices(*corrections.mu_per_cm, {0, 1}), *voxel_size_mm, system.geometry);
  corrections.settings["attenuation"] = "per voxel and view";
}

}  // namespace

bool Corrections::normalises() const {
  return lines || !view_normalization.empty() || active_rows.begin > slices.begin || active_rows.end < slices.end;
}

void Corrections::apply(ScanArrays& arrays, Range piece, Index time_slot) const {
  const auto piece_of_mu = [&] { return copy_slices(*mu_per_cm, within(piece, slices)); };
  if (attenuates_voxels()) {
    arrays.attenuation = std::make_shared<AttenuationMap>(piece_of_mu(), voxel_size_mm, geometry);
  }
  if (!normalises()) {
    return;
  }
  Buffer<float> factors =
      lines ? line_attenuation(*this, piece_of_mu()) : Buffer<float>(piece.size() * views * bins, 1.0F);
  for (Index line = 0; line < piece.size() * views; ++line) {
    const Index row = piece.begin + line / views;
    const bool is_active = row >= active_rows.begin && row < active_rows.end;
    const auto view_factor =
        static_cast<float>(view_normalization.empty() ? 1 : view_normalization[time_slot * views + line % views]);
    for (float& factor : std::span(factors).subspan(line * bins, bins)) {
      factor = is_active ? factor * view_factor : 0;
    }
  }
  Buffer<float>& own = arrays.slice_normalization;
  if (own.empty()) {
    own = std::move(factors);
  } else {
    std::ranges::transform(own, factors, own.begin(), std::multiplies{});
  }
}

void Corrections::weigh_views(std::vector<double> normalization, std::span<const Index> dead_views, Index time_slots) {
  view_normalization = std::move(normalization);
  if (dead_views.empty()) {
    return;
  }
  view_normalization.resize(time_slots * views, 1);
  for (Index slot = 0; slot < time_slots; ++slot) {
    std::ranges::for_each(dead_views, [&](Index view) { view_normalization[slot * views + view] = 0; });
  }
  settings["dead_views"] = std::ssize(dead_views);
}

Corrections load_corrections(const AttenuationOptions& options, const Measurement& scan, const System& system,
                             Range slices, Range active_rows) {
  const TableShape& tables = system.stored.tables.shape();
  Corrections corrections{.slices = slices, .active_rows = active_rows, .views = tables.views, .bins = tables.bins};
  if (options.given()) {
    const Range facing = clipped(slices, {0, system.grid.shape.slices});
    MuMap map = load_mu(options, scan, system.grid, facing, active_rows, system.geometry);
    if (facing != slices) {
      map.mu_per_cm = copy_slices(map.mu_per_cm, within(slices, facing));
    }
    add_attenuation(corrections, std::move(map), scan, system);
  } else if (options.shift_mm) {
    throw InputError("{mu_shift} has no effect without {mu} or {ct}: add one, or leave it out");
  }
  if (active_rows.size() != system.grid.shape.slices) {
    corrections.settings["active_rows"] = to_word(active_rows);
  }
  return corrections;
}

Corrections projection_corrections(const SystemOptions& options, const std::optional<RowChoice>& rows,
                                   const Measurement& scan, const System& system, Range slices) {
  const Range active_rows =
      rows ? review_counts(scan, {.geometry = system.geometry, .rows = rows, .built = false}).active_rows
           : Range{0, system.grid.shape.slices};
  Corrections corrections = load_corrections(options.attenuation, scan, system, slices, active_rows);
  std::vector<double> times = calibrate({}, scan, system).view_normalization;
  times.erase(times.begin(), times.begin() + (times.empty() ? 0 : scan.time_slots().begin * corrections.views));
  corrections.view_normalization = std::move(times);
  return corrections;
}

}  // namespace osem
