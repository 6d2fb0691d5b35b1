#include "projector/tables/cpu/attenuator.hpp"

#include <algorithm>

#include "data/support/parallel.hpp"
#include "projector/host/flush_denormals.hpp"

namespace osem::cpu {
namespace {

constexpr Index float_bytes = sizeof(float);

/// A spare column for each line of the grid keeps the lines from competing for the same sets of the cache.
Index mu_bytes(const TableShape& shape, Index pitch) { return (shape.voxels() + shape.ny) * pitch * float_bytes; }

/// A column of factors and a flag for each place in each view; 0 if they are not to be kept.
Index kept_bytes(const CpuPlan& system, Index pitch) {
  const Index columns = system.tables.shape().views * system.first.places();
  return columns * pitch * float_bytes <= system.attenuation_cache_bytes ? columns * (pitch * float_bytes + 1) : 0;
}

/// Each tile's middle bin and its number, in order. Tiles with nearly the same bin share the matter along their rays.
std::vector<std::pair<Index, Index>> tiles_by_bin(const TilePlan& plan, Index slot) {
  std::vector<std::pair<Index, Index>> tiles;
  for (Index tile = 0; tile < plan.tiles().count(); ++tile) {
    if (const std::span<const Entry> entries = plan.view(slot, tile).entries; !entries.empty()) {
      tiles.emplace_back(entries[entries.size() / 2].first(), tile);
    }
  }
  std::ranges::sort(tiles);
  return tiles;
}

}  // namespace

Attenuator::Attenuator(const CpuPlan& system, Workspace& workspace, const AttenuationSlices& attenuation, Index pitch,
                       int threads)
    : system_(system),
      pitch_(pitch),
      kernels_(best_column_kernels()),
      rays_(attenuation),
      column_of_voxel_(system.tables.shape().voxels()),
      mu_(std::static_pointer_cast<float>(workspace.take(mu_bytes(system.tables.shape(), pitch)))),
      scratch_(threads) {
  const bool keeps = kept_bytes(system, pitch) > 0;
  for (Scratch& scratch : scratch_) {
    scratch.ray.resize(attenuation.map->ray_steps());
    scratch.meets_matter.resize(system.first.tiles().places());
    scratch.columns.resize(keeps ? 0 : system.first.tiles().places() * pitch);
  }
  const ThreadLimit limit(threads);
  store_matter(attenuation.mu_per_cm());
  if (keeps) {
    keep_all(workspace);
  }
}

Index Attenuator::bytes(const CpuPlan& system, Index pitch) {
  return mu_bytes(system.tables.shape(), pitch) + kept_bytes(system, pitch);
}

void Attenuator::store_matter(std::span<const float> mu_per_cm) {
  const Index nx = system_.tables.shape().nx;
  const Index voxels = system_.tables.shape().voxels();
  const Index slices = std::ssize(mu_per_cm) / voxels;
  parallel_for(system_.tables.shape().ny, [&](Index y) {
    // The slices of a line are copied side by side first, since they lie a power of two apart as often as not.
    Buffer<float> line(slices * nx);
    for (Index slice = 0; slice < slices; ++slice) {
      std::copy_n(&mu_per_cm[slice * voxels + y * nx], nx, &line[slice * nx]);
    }
    Index column = y * (nx + 1);
    for (Index x = 0; x < nx; ++x) {
      float* const own = mu_.get() + column * pitch_;
      for (Index slice = 0; slice < pitch_; ++slice) {
        own[slice] = slice < slices ? line[slice * nx + x] : 0;
      }
      column_of_voxel_[y * nx + x] = system_.kernels.is_zero(own, pitch_) ? -1 : static_cast<std::int32_t>(column++);
    }
  });
}

void Attenuator::keep_all(Workspace& workspace) {
  const Index views = system_.tables.shape().views;
  const TileGrid& tiles = system_.first.tiles();
  const Index places = system_.first.places();
  kept_memory_ = workspace.take(kept_bytes(system_, pitch_));
  kept_.resize(views * tiles.count());
  auto* const all_columns = static_cast<float*>(kept_memory_.get());
  auto* const all_flags = static_cast<std::uint8_t*>(kept_memory_.get()) + views * places * pitch_ * float_bytes;
  const auto& order = system_.subsets.order();
  // A view's columns are packed, so the pages that they leave are never touched.
  parallel_for(views, [&](Index view) {
    const FlushDenormals flush;
    const Index slot = std::ranges::find(order, view) - order.begin();
    if (slot == std::ssize(order)) {
      return;
    }
    float* columns = all_columns + view * places * pitch_;
    for (const auto& [bin, tile] : tiles_by_bin(system_.first, slot)) {
      const Factors own = compute(slot, tile, all_flags + view * places + tile * tiles.places(), columns);
      kept_[view * tiles.count() + tile] = own;
      columns += own.columns.size();
    }
  });
}

/// Neighbouring entries lie along nearly the same ray, so they find most of their columns of mu in the cache.
Attenuator::Factors Attenuator::compute(Index slot, Index tile, std::uint8_t* meets_matter, float* columns) {
  const Rays rays = rays_.rays();
  const int view = system_.subsets.order()[slot];
  const std::int32_t* const column_of_voxel = column_of_voxel_.data();
  Crossing* const ray = scratch_[thread_index()].ray.data();
  std::uint8_t* flag = meets_matter;
  float* next = columns;
  for (const Entry& entry : system_.first.view(slot, tile).entries) {
    Crossing* end = ray;
    const int voxel = system_.first.tiles().voxel(static_cast<int>(tile), static_cast<int>(entry.place()));
    rays.trace(view, voxel, [&](int crossed, float length_cm) {
      if (const std::int32_t column = column_of_voxel[crossed]; column >= 0) {
        *end++ = {column, length_cm};
      }
    });
    *flag++ = end > ray ? 1 : 0;
    if (end > ray) {
      kernels_.attenuate({ray, end}, mu_.get(), pitch_, next);
      next += pitch_;
    }
  }
  return {meets_matter, {columns, next}};
}

Attenuator::Factors Attenuator::factors(Index slot, Index tile) {
  if (kept_.empty()) {
    Scratch& scratch = scratch_[thread_index()];
    return compute(slot, tile, scratch.meets_matter.data(), scratch.columns.data());
  }
  return kept_[Index{system_.subsets.order()[slot]} * system_.first.tiles().count() + tile];
}

std::span<const float> Attenuator::kept_columns(Index slot, Index tile) const {
  return kept_.empty() ? std::span<const float>()
                       : kept_[Index{system_.subsets.order()[slot]} * system_.first.tiles().count() + tile].columns;
}

}  // namespace osem::cpu
