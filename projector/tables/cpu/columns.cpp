#include "projector/tables/cpu/columns.hpp"

#include <array>
#include <utility>

#include "data/support/parallel.hpp"
#include "projector/tables/cpu/flush_denormals.hpp"
#include "projector/tables/cpu/tile_plan.hpp"

namespace osem::cpu {
namespace {

constexpr std::array one{1.0F};
constexpr AxialBand no_blur{one};

}  // namespace

Columns::Columns(const Tables& tables, const TileGrid& tiles, std::vector<Chunk> chunks, int threads, Index cache_bytes)
    : tables_(tables),
      tiles_(tiles),
      chunks_(std::move(chunks)),
      pitch_(round_up(total_width(chunks_), padding)),
      margin_(round_up(tables.shape().axial_taps / 2, padding)),
      cache_bytes_(cache_bytes),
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
}

void Columns::write_attenuation(const AttenuationSlices& attenuation) {
  rays_.reset();
  if (attenuation.map == nullptr) {
    factors_ = {};
    return;
  }
  const ThreadLimit limit(static_cast<int>(scratch_.size()));
  const TableShape& shape = tables_.shape();
  rays_.emplace(attenuation);
  mu_.resize(attenuation.map->layers() * shape.voxels() * pitch_);
  parallel_for(attenuation.map->layers() * shape.ny, [&](Index line) {
    const Index y = line % shape.ny;
    const std::span<const float> mu = attenuation.mu_per_cm(line / shape.ny);
    float* layer = &mu_[line / shape.ny * shape.voxels() * pitch_];
    for (Index slice = 0; slice < pitch_; ++slice) {
      for (Index voxel = y * shape.nx; voxel < (y + 1) * shape.nx; ++voxel) {
        layer[voxel * pitch_ + slice] = slice < attenuation.slices.size() ? mu[slice * shape.voxels() + voxel] : 0;
      }
    }
  });

  if (const Index tasks = shape.views * tiles_.count(); tasks * tile_size() <= cache_bytes_ / Index{sizeof(float)}) {
    factors_.resize(tasks * tile_size());
    parallel_for(tasks, [&](Index task) {
      const FlushDenormals flush;
      attenuate(task / tiles_.count(), task % tiles_.count(), &factors_[task * tile_size()]);
    });
  }
}

void Columns::attenuate(Index view, Index tile, float* factors) const {
  const Rays rays = rays_->rays();
  tiles_.for_each_voxel(static_cast<int>(tile), [&](int place, int voxel) {
    kernels_.attenuate(rays, static_cast<int>(view), voxel, mu_.data(), pitch_, factors + place * pitch_);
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
  if (!factors_.empty()) {
    factors = &factors_[(view * tiles_.count() + tile) * tile_size()];
  } else if (rays_) {
    attenuate(view, tile, scratch.factors.data());
    factors = scratch.factors.data();
  }
  return {chunks_, scratch.bands, factors, pitch_, &scratch.lines[margin_], pitch_ + margin_};
}

void Columns::spread(Index view, Index tile, const float* const* from, float* const* to) {
  kernels_.spread(tile_columns(view, tile), from, to);
}

void Columns::gather(Index view, Index tile, const float* const* from, float* const* to) {
  kernels_.gather(tile_columns(view, tile), from, to);
}

}  // namespace osem::cpu
