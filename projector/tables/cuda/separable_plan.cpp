#include "projector/tables/cuda/separable_plan.hpp"

#include <algorithm>
#include <map>

#include "data/support/parallel.hpp"
#include "projector/tables/plan/counting_sort.hpp"

namespace osem::cuda {
namespace {

std::span<const float> axial_row(const Tables& tables, Index row) {
  return tables.lsf_axial().subspan(row * tables.shape().axial_taps, tables.shape().axial_taps);
}

int axial_reach(std::span<const float> row) {
  const Range taps = nonzero_range(row, {0, std::ssize(row)});
  return taps.size() > 0
             ? static_cast<int>(std::max(std::ssize(row) / 2 - taps.begin, taps.end - 1 - std::ssize(row) / 2))
             : 0;
}

/// Returns the quad at which they start.
std::int32_t append_outward(std::span<const float> weights, int reach, std::vector<float>& table) {
  const Index start = std::ssize(table);
  table.resize(start + Index{4} * outward_quads(reach));
  for (Index tap = 0; tap < std::ssize(weights); ++tap) {
    if (weights[tap] != 0) {
      table[start + outward_index(static_cast<int>(tap - std::ssize(weights) / 2))] = weights[tap];
    }
  }
  return static_cast<std::int32_t>(start / 4);
}

std::vector<PatchVoxels> cut_patches(const TableShape& shape) {
  std::vector<PatchVoxels> patches;
  for (Index strip = 0; strip < shape.ny; strip += 4) {
    for (Index left = 0; left < shape.nx; left += 2) {
      for (Index top = strip; top < std::min(strip + 4, shape.ny); top += 2) {
        PatchVoxels& patch = patches.emplace_back();
        for (Index place = 0; place < patch_voxels; ++place) {
          const Index y = top + place / 2;
          const Index x = left + place % 2;
          patch.values[place] = static_cast<std::int32_t>(y < shape.ny && x < shape.nx ? y * shape.nx + x : -1);
        }
      }
    }
  }
  return patches;
}

/// Its axial weights are given by their rows, until it is known where those are stored.
PatchView view_patch(const BandedMatrix& matrix, Index view, const PatchVoxels& voxels, std::span<const int> reaches) {
  std::array<Band, patch_voxels> bands{};
  Range bins{matrix.bins, 0};
  int reach = 0;
  for (int place = 0; place < patch_voxels; ++place) {
    if (const Band band = voxels.values[place] < 0 ? Band{} : matrix.band(view, voxels.values[place]);
        matrix.reaches_detector(band)) {
      bands[place] = band;
      bins = {std::min<Index>(bins.begin, std::max(0, band.first)),
              std::max(bins.end, std::min<Index>(matrix.bins, band.first + band.taps))};
      reach = std::max(reach, reaches[band.row]);
    }
  }
  bins = bins.size() > 0 ? bins : Range{};
  PatchView patch{
      .axial{},
      .window{static_cast<std::int32_t>(bins.begin), static_cast<std::int32_t>(divide_up(bins.size(), 2)), reach},
      .bands{}};
  for (int place = 0; place < patch_voxels; ++place) {
    const Band& band = bands[place];
    const int first = band.taps > 0 ? band.first - patch.window.first_bin : no_first_bin;
    patch.axial.values[place] = band.row;
    patch.bands[place] = QuadBand::of(band.row, first, static_cast<int>(band_quads(matrix.taps)));
  }
  return patch;
}

/// `rows` has an entry, but for its voxel, for each row of the LSF.
void sort_rays(const BandedMatrix& matrix, Index view, Index slot, std::span<const RayEntry> rows,
               SeparablePlan& plan) {
  const Index keys = plan.reach + 1;
  CountingSort<RayEntry> order;
  for (Index voxel = 0; voxel < matrix.voxels(); ++voxel) {
    if (const Band band = matrix.band(view, voxel); matrix.reaches_detector(band)) {
      RayEntry entry = rows[band.row];
      entry.voxel = static_cast<std::int32_t>(voxel);
      order.add((band.first + band.taps / 2 + plan.reach) * keys + entry.reach, entry);
    }
  }
  RayEntry* const own = &plan.entries[slot * matrix.voxels()];
  order.sort({0, plan.ray_count * keys}, own);
  std::fill(own + order.size(), own + matrix.voxels(), RayEntry{});
  for (Index ray = 0; ray < plan.ray_count; ++ray) {
    const std::int32_t begin = order.below(ray * keys);
    const std::int32_t end = order.below((ray + 1) * keys);
    plan.rays[slot * plan.ray_count + ray] = {begin, end, begin < end ? own[end - 1].reach : -1};
  }
}

}  // namespace

std::optional<SeparablePlan> plan_separable(const BandedMatrix& matrix, std::span<const std::int32_t> views) {
  constexpr Index most_rows = Index{1} << 22;
  if (matrix.tables.shape().axial_taps == 0 || matrix.bins_per_shift > 0 || matrix.rows() > most_rows) {
    return std::nullopt;
  }
  std::vector<int> reaches(matrix.rows());
  for (Index row = 0; row < matrix.rows(); ++row) {
    reaches[row] = matrix.row_taps[row] > 0 ? axial_reach(axial_row(matrix.tables, row)) : 0;
  }
  const int widest = std::max(std::ranges::max(reaches), static_cast<int>(matrix.taps / 2));
  if (widest > kernel_reaches.back()) {
    return std::nullopt;
  }

  SeparablePlan plan{.patches = cut_patches(matrix.tables.shape())};
  const Index patches = std::ssize(plan.patches);
  plan.patch_views.resize(views.size() * patches);
  std::vector<int> pairs(views.size());
  parallel_for(std::ssize(views), [&](Index slot) {
    int most = 0;
    for (Index patch = 0; patch < patches; ++patch) {
      PatchView& own = plan.patch_views[slot * patches + patch] =
          view_patch(matrix, views[slot], plan.patches[patch], reaches);
      most = std::max<int>(most, own.window.pairs);
    }
    pairs[slot] = most;
  });
  const auto* reach = std::ranges::find_if(
      kernel_reaches, [&](int own) { return own >= widest && most_pairs(own) >= std::ranges::max(pairs); });
  if (reach == kernel_reaches.end()) {
    return std::nullopt;
  }

  plan.reach = *reach;
  plan.shifted = shifted_rows(matrix);
  append_outward({}, plan.reach, plan.weights);
  std::vector<RayEntry> rows;
  std::map<std::vector<float>, std::int32_t> stored;
  for (Index row = 0; row < matrix.rows(); ++row) {
    const std::span<const float> axial =
        axial_row(matrix.tables, row).first(matrix.row_taps[row] > 0 ? matrix.tables.shape().axial_taps : 0);
    const auto [known, is_new] = stored.emplace(std::vector(axial.begin(), axial.end()), 0);
    known->second = is_new ? append_outward(axial, plan.reach, plan.weights) : known->second;
    const auto in_plane = std::span(matrix.weights).subspan(row * matrix.taps, matrix.row_taps[row]);
    rows.push_back({0, append_outward(in_plane, plan.reach, plan.weights), known->second,
                    std::max(reaches[row], matrix.row_taps[row] / 2)});
  }
  plan.ray_count = static_cast<int>(matrix.bins) + 2 * plan.reach;
  plan.entries.resize(views.size() * matrix.voxels());
  plan.rays.resize(views.size() * plan.ray_count);
  parallel_for(std::ssize(views), [&](Index slot) {
    sort_rays(matrix, views[slot], slot, rows, plan);
    for (PatchView& patch : std::span(plan.patch_views).subspan(slot * patches, patches)) {
      std::ranges::for_each(patch.axial.values, [&](std::int32_t& row) { row = rows[row].axial; });
    }
  });
  return plan;
}

}  // namespace osem::cuda
