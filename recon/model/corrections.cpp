#include "recon/model/corrections.hpp"

#include <algorithm>
#include <cmath>

#include "data/physics/table_builder.hpp"
#include "data/slices.hpp"
#include "projector/projection.hpp"
#include "recon/model/attenuation_input.hpp"
#include "recon/model/calibration.hpp"
#include "recon/model/count_review.hpp"
#include "recon/model/setting_words.hpp"

namespace osem {
namespace {

/// A footprint shares a voxel's area out among the bins.
std::unique_ptr<Projector> plan_lines(double voxel_size_mm, const Scanner& scanner) {
  const TableShape& shape = scanner.stored.tables.shape();
  const Tables footprints = build_tables({scanner.geometry, shape.bins, {shape.ny, shape.nx, voxel_size_mm}});
  return make_projector(footprints, Subsets::choose(shape.views, std::nullopt, std::nullopt),
                        {.backend = Backend::cpu, .slices = scanner.grid.shape.slices});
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

void add_attenuation(Corrections& corrections, const MuSource& mu, const Measurement& scan, const Scanner& scanner) {
  corrections.mu_per_cm =
      load_mu(mu, scan, scanner.grid, corrections.slices, corrections.active_rows, scanner.geometry);
  const std::optional<double>& voxel_size_mm = scanner.grid.spacing.voxel_size_mm;
  if (!voxel_size_mm) {
    throw InputError("attenuation needs the voxel size: give it with {voxel_size}, or {bin_size}");
  }
  corrections.settings = mu.settings;
  corrections.voxel_size_mm = *voxel_size_mm;
  corrections.geometry = scanner.geometry;
  if (scan.modality() == Modality::pet) {
    if (scanner.geometry.angles_deg.empty() || !scanner.geometry.bin_size_mm) {
      throw InputError("attenuation along lines needs the angles and the bin size: give {arc} and {bin_size}");
    }
    corrections.lines = plan_lines(*voxel_size_mm, scanner);
    corrections.settings["attenuation"] = "per line";
    return;
  }
  if (scan.modality() == Modality::unknown && scanner.geometry.radius_mm.empty()) {
    scan.report(doubt(Check::attenuation, "does not say whether it is SPECT or PET, so it is attenuated as SPECT: ",
                      "give {modality} spect or {modality} pet"));
  }
  const AttenuationMap checked(copy_slices(*corrections.mu_per_cm, {0, 1}), *voxel_size_mm, scanner.geometry);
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
    const bool is_active = contains(active_rows, row);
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

void Corrections::weigh_views(std::vector<double> normalization, std::span<const Index> dead_views, Index time_slots,
                              double gain) {
  view_normalization = std::move(normalization);
  if (dead_views.empty() && gain == 1) {
    return;
  }
  view_normalization.resize(time_slots * views, 1);
  std::ranges::for_each(view_normalization, [&](double& factor) { factor /= gain; });
  for (Index slot = 0; slot < time_slots; ++slot) {
    std::ranges::for_each(dead_views, [&](Index view) { view_normalization[slot * views + view] = 0; });
  }
  if (!dead_views.empty()) {
    settings["dead_views"] = std::ssize(dead_views);
  }
}

Corrections load_corrections(const Measurement& scan, const Scanner& scanner, const std::optional<MuSource>& mu,
                             Range slices, Range active_rows) {
  const TableShape& tables = scanner.stored.tables.shape();
  Corrections corrections{.slices = slices, .active_rows = active_rows, .views = tables.views, .bins = tables.bins};
  if (mu) {
    add_attenuation(corrections, *mu, scan, scanner);
  }
  if (active_rows.size() != scanner.grid.shape.slices) {
    corrections.settings["active_rows"] = to_word(active_rows);
  }
  return corrections;
}

Corrections projection_corrections(const Measurement& scan, const Scanner& scanner, Range slices) {
  const std::optional<RowChoice>& rows = scan.study.active_rows;
  const Range active_rows =
      rows ? review_counts(scan, {.geometry = scanner.geometry, .rows = rows, .built = false}).active_rows
           : Range{0, scanner.grid.shape.slices};
  Corrections corrections = load_corrections(scan, scanner, read_mu(scan, scanner.grid), slices, active_rows);
  std::vector<double> times = calibrate({}, scan, scanner, {}).view_normalization;
  times.erase(times.begin(), times.begin() + (times.empty() ? 0 : scan.time_slots().begin * corrections.views));
  corrections.view_normalization = std::move(times);
  return corrections;
}

}  // namespace osem
