#include "projector/tables/cuda/back_plan.hpp"

#include <atomic>

#include "data/support/parallel.hpp"

namespace osem::cuda {

BackPlan::BackPlan(const BandedMatrix& matrix, std::span<const std::int32_t> views)
    : tiles(matrix.tables.shape().ny, matrix.tables.shape().nx, tile_places),
      entries(views.size() * tiles.count() * tile_places),
      windows(views.size() * tiles.count(), {0, 1}) {
  std::atomic<Index> all_products = 0;
  std::atomic<Index> all_steps = 0;
  parallel_for(static_cast<Index>(views.size()), [&](Index slot) {
    Index products = 0;
    Index steps = 0;
    for (int tile = 0; tile < tiles.count(); ++tile) {
      const Index index = slot * tiles.count() + tile;
      BackEntry* const own = &entries[index * tile_places];
      std::fill_n(own, tile_places, BackEntry{0, no_first_bin});
      Range covered{matrix.bins, 0};
      tiles.for_each_voxel(tile, [&](int place, int voxel) {
        if (const Band band = matrix.band(views[slot], voxel); matrix.reaches_detector(band)) {
          own[place] = {band.row, band.first};
          const Range bins{std::max(0, band.first), std::min<Index>(matrix.bins, band.first + band.taps)};
          covered = {std::min(covered.begin, bins.begin), std::max(covered.end, bins.end)};
          products += bins.size();
        }
      });
      if (covered.size() > 0) {
        windows[index] = {static_cast<std::int32_t>(covered.begin / 4),
                          static_cast<std::int32_t>(divide_up(covered.end, 4))};
      }
      steps += windows[index].steps();
    }
    all_products += products;
    all_steps += steps;
  });
  density = static_cast<double>(all_products) / static_cast<double>(all_steps * step_quads * 4 * tile_places);
}

Index BackPlan::longest_window() const { return std::ranges::max(windows, {}, &TileWindow::steps).steps(); }

std::vector<float> shifted_rows(const BandedMatrix& matrix) {
  const Index length = 4 * band_quads(matrix.taps);
  std::vector<float> table(4 + matrix.rows() * 4 * length);
  for (Index copy = 0; copy < matrix.rows() * 4; ++copy) {
    std::copy_n(&matrix.weights[copy / 4 * matrix.taps], matrix.taps, &table[4 + copy * length + copy % 4]);
  }
  return table;
}

std::vector<SplitQuad> shifted_quads(const BandedMatrix& matrix) {
  const std::vector<float> rows = shifted_rows(matrix);
  std::vector<SplitQuad> table(rows.size() / 4);
  for (std::size_t quad = 0; quad < table.size(); ++quad) {
    const float* own = &rows[4 * quad];
    table[quad] = make_quad(split_bf16(own[0]), split_bf16(own[1]), split_bf16(own[2]), split_bf16(own[3]));
  }
  return table;
}

}  // namespace osem::cuda
