#include "projector/tables/cpu/columns.hpp"

#include <array>
#include <utility>

#include "data/support/parallel.hpp"
#include "projector/host/flush_denormals.hpp"
#include "projector/tables/cpu/tile_plan.hpp"

namespace osem::cpu {
namespace {

constexpr std::array one{1.0F};
constexpr AxialBand no_blur{one};

}  // namespace

Columns::Columns(const Tables& tables, const TileGrid& tiles, Workspace& workspace, Layout layout,
                 const AttenuationSlices& attenuation, int threads, Index cache_bytes)
    : tables_(tables),
      tiles_(tiles),
      layout_(std::move(layout)),
      pitch_(round_up(layout_.pitch(), padding)),
      margin_(round_up(tables.shape().axial_taps / 2, padding)),
      kernels_(best_column_kernels()),
      scratch_(threads) {
  const Index taps = tables.shape().axial_taps;
  for (Index row = 0; taps > 0 && row < tables.shape().lsf_rows; ++row) {
    const std::span<const float> weights = tables.lsf_axial().subspan(row * taps, taps);
    const Range band = nonzero_range(weights, {0, taps});
    bands_.push_back({weights.subspan(band.begin, band.size()), band.size() > 0 ? band.begin - taps / 2 : 0});
  }
  for (Scratch& scratch : scratch_) {
    scratch.bands.resize(tiles.places());
    scratch.lines.assign(2 * pitch_ + 3 * margin_, 0.0F);
    scratch.factors.resize(tile_size());
  }
  if (attenuation.map == nullptr) {
    return;
  }
  rays_.emplace(attenuation);
  mu_.emplace(workspace, Layout(layout_.shape(), {.step = padding}), attenuation.mu_per_cm());
  const Index tasks = tables.shape().views * tiles_.count();
  if (const Index bytes = tasks * tile_size() * Index{sizeof(float)}; bytes <= cache_bytes) {
    factors_ = std::static_pointer_cast<float>(workspace.take(bytes));
    const ThreadLimit limit(threads);
    parallel_for(tasks, [&](Index task) {
      const FlushDenormals flush;
      attenuate(task / tiles_.count(), task % tiles_.count(), factors_.get() + task * tile_size());
    });
  }
}

void Columns::attenuate(Index view, Index tile, float* factors) const {
  const Rays rays = rays_->rays();
  tiles_.for_each_voxel(static_cast<int>(tile), [&](int place, int voxel) {
    kernels_.attenuate(rays, static_cast<int>(view), voxel, mu_->data(), pitch_, factors + place * pitch_);
  });
}

TileColumns Columns::tile_columns(Index view, Index tile) {
  Scratch& scratch = scratch_[thread_index()];
  const std::span<const std::int32_t> rows = tables_.u().subspan(view * tables_.shape().voxels());
  std::ranges::fill(scratch.bands, nullptr);
  tiles_.for_each_voxel(static_cast<int>(tile), [&](int place, int voxel) {
    scratch.bands[place] = bands_.empty() ? &no_blur : &bands_[rows[voxel]];
  });

  const float* factors = nullptr;
  if (factors_) {
    factors = factors_.get() + (view * tiles_.count() + tile) * tile_size();
  } else if (rays_) {
    attenuate(view, tile, scratch.factors.data());
    factors = scratch.factors.data();
  }
  return {layout_.chunks(), scratch.bands, factors, pitch_, &scratch.lines[margin_], pitch_ + margin_};
}

void Columns::spread(Index view, Index tile, const float* const* from, float* const* to) {
  kernels_.spread(tile_columns(view, tile), from, to);
}

void Columns::gather(Index view, Index tile, const float* const* from, float* const* to) {
  kernels_.gather(tile_columns(view, tile), from, to);
}

}  // namespace osem::cpu
