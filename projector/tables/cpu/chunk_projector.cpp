#include "projector/tables/cpu/chunk_projector.hpp"

#include <algorithm>

#include "data/support/parallel.hpp"
#include "projector/host/flush_denormals.hpp"

namespace osem::cpu {
namespace {

/// Histograms are large, so back projection goes through a subset this many views at a time.
constexpr Index histogram_views = 8;

/// A forward task takes up to this many views, so that it reads each tile from memory once for all of them.
/// A thread has room for only one histogram.
Index most_task_views(const CpuPlan& system) {
  return system.basis ? 1 : std::min<Index>(16, system.subsets.largest());
}

Index histogram_rows(const CpuPlan& system) {
  return system.basis ? std::max(system.first.padded_bins(), system.basis->places()) : 0;
}

Index part_rows(const CpuPlan& system) { return std::max(histogram_rows(system), system.regions.part_rows()); }

Index scratch_rows(const CpuPlan& system) {
  return std::max<Index>(most_task_views(system) * part_rows(system), system.first.tiles().places());
}

/// Where a subset has few views for each thread, the threads share out the regions too, and keep all their parts.
Index shared_rows(const CpuPlan& system, int threads) {
  const Index views = system.subsets.largest();
  const bool shares = threads > 1 && system.regions.count() > 1 && views < Index{8} * threads;
  return shares ? views * system.regions.view_rows() : 0;
}

/// What call number `index` fetches, of values that `count` kernel calls fetch between them.
std::span<const float> share(std::span<const float> values, Index index, Index count) {
  const Index each = std::ssize(values) / count;
  return values.subspan(index * each, each);
}

}  // namespace

ChunkProjector::ChunkProjector(const CpuPlan& system, Workspace& workspace, const Layout& layout,
                               const AttenuationSlices& attenuation, int threads)
    : system_(system),
      workspace_(workspace),
      shared_floats_(shared_rows(system, threads) * layout.pitch()),
      chunks_(layout.chunks().begin(), layout.chunks().end()),
      threads_(threads),
      columns_(system, workspace, layout, attenuation, threads),
      histogram_rows_(histogram_rows(system)),
      part_rows_(part_rows(system)),
      sinograms_(make_arrays(system.subsets.largest() * system.padded_bins())),
      scratch_(threads) {
  if (system.basis) {
    histograms_ = make_arrays(std::min(system.subsets.largest(), histogram_views) * histogram_rows_);
    carried_ = make_arrays(system.first.places());
  }
  const Index task_width = columns_.is_active() ? layout.pitch() : chunks_.front().width;
  for (Scratch& scratch : scratch_) {
    scratch.sums.resize(scratch_rows(system) * task_width);
    scratch.view_tiles.resize(system.first.tiles().places() * task_width);
    scratch.sums_of.resize(chunks_.size());
    scratch.view_tile_of.resize(chunks_.size());
    scratch.image_tile_of.resize(chunks_.size());
  }
}

Index ChunkProjector::floats_per_slice(const CpuPlan& system, int threads) {
  return system.subsets.largest() * system.padded_bins() + histogram_views * histogram_rows(system) +
         (system.basis ? system.first.places() : 0) +
         threads * (scratch_rows(system) + Index{2} * system.first.tiles().places());
}

Index ChunkProjector::borrowed_per_slice(const CpuPlan& system, int threads) { return shared_rows(system, threads); }

ChunkProjector::ChunkArrays ChunkProjector::make_arrays(Index rows) const {
  ChunkArrays arrays;
  for (const Chunk& chunk : chunks_) {
    arrays.emplace_back(rows * chunk.width, 0.0F);
  }
  return arrays;
}

float* ChunkProjector::sinogram(Index chunk, Index index) {
  return &sinograms_[chunk][index * system_.padded_bins() * chunks_[chunk].width];
}

float* ChunkProjector::histogram(Index chunk, Index index) {
  return &histograms_[chunk][index * histogram_rows_ * chunks_[chunk].width];
}

std::span<const float> ChunkProjector::tile_of(const Array& image, Index chunk, Index tile) const {
  return {image.data() + image.layout().start(chunks_[chunk]) + tile * tile_size(chunk),
          static_cast<std::size_t>(tile_size(chunk))};
}

bool ChunkProjector::is_zero(const Task& task, const Array& image, Index tile) const {
  for (Index chunk = task.chunks.begin; chunk < task.chunks.end; ++chunk) {
    if (!system_.kernels.is_zero(tile_of(image, chunk, tile).data(), tile_size(chunk))) {
      return false;
    }
  }
  return true;
}

void ChunkProjector::for_each(Index count, const std::function<void(Index index)>& task) const {
  const ThreadLimit limit(threads_);
  parallel_for(count, [&](Index index) {
    const FlushDenormals flush;
    task(index);
  });
}

ChunkProjector::Task ChunkProjector::start_task(Index group) {
  const Task task{{group, columns_.is_active() ? std::ssize(chunks_) : group + 1}, scratch_[thread_index()]};
  for (Index chunk = task.chunks.begin; chunk < task.chunks.end; ++chunk) {
    const Index earlier = chunks_[chunk].slices.begin - chunks_[group].slices.begin;
    task.scratch.sums_of[chunk] = &task.scratch.sums[earlier * scratch_rows(system_)];
    task.scratch.view_tile_of[chunk] = &task.scratch.view_tiles[earlier * system_.first.tiles().places()];
  }
  return task;
}

float* ChunkProjector::part(const Task& task, Index chunk, Index slot, Index region, Index first_slot, Range own) {
  const Index width = chunks_[chunk].width;
  if (shared_parts_ == nullptr) {
    return task.scratch.sums_of[chunk] + (slot - own.begin) * part_rows_ * width;
  }
  const Index rows = system_.regions.view_rows();
  return shared_parts_ + chunks_[chunk].slices.begin * system_.subsets.largest() * rows +
         ((slot - first_slot) * rows + system_.regions.part(slot, region).first_row) * width;
}

void ChunkProjector::forward_region(const Task& task, Index region, Index first_slot, Range own, const Array& image) {
  const auto bins = [&](Index slot) {
    return system_.basis ? Range{0, histogram_rows_} : system_.regions.part(slot, region).bins;
  };
  for (Index chunk = task.chunks.begin; chunk < task.chunks.end; ++chunk) {
    for (Index slot = own.begin; slot < own.end; ++slot) {
      std::fill_n(part(task, chunk, slot, region, first_slot, own), bins(slot).size() * chunks_[chunk].width, 0.0F);
    }
  }
  Scratch& scratch = task.scratch;
  const std::span<const int> tiles = system_.regions.tiles(region);
  for (Index index = 0; index < std::ssize(tiles); ++index) {
    const Index tile = tiles[index];
    const Index next_tile = tiles[std::min(index + 1, std::ssize(tiles) - 1)];
    if (is_zero(task, image, tile)) {
      continue;
    }
    for (Index chunk = task.chunks.begin; chunk < task.chunks.end; ++chunk) {
      scratch.image_tile_of[chunk] = tile_of(image, chunk, tile).data();
    }
    for (Index slot = own.begin; slot < own.end; ++slot) {
      TileView view = system_.first.view(slot, tile);
      view.first_bin = bins(slot).begin;
      const TileView next = system_.first.view(slot, next_tile);
      view.next_entries = next.entries;
      view.next_groups = next.groups;
      std::span<const float> needed = share(tile_of(image, task.chunks.begin, next_tile), slot - own.begin, own.size());
      if (columns_.is_active()) {
        columns_.spread(slot, tile, scratch.image_tile_of.data(), scratch.view_tile_of.data());
        needed = slot + 1 < own.end ? columns_.needs(slot + 1, tile) : columns_.needs(own.begin, next_tile);
      }
      for (Index chunk = task.chunks.begin; chunk < task.chunks.end; ++chunk) {
        view.fetch = share(needed, chunk - task.chunks.begin, task.chunks.size());
        system_.tile_kernels.forward(view,
                                     columns_.is_active() ? scratch.view_tile_of[chunk] : scratch.image_tile_of[chunk],
                                     part(task, chunk, slot, region, first_slot, own), chunks_[chunk].width);
      }
    }
  }
}

void ChunkProjector::add_part(Index chunk, Index slot, Index region, float* part, float* sums) const {
  const Index width = chunks_[chunk].width;
  if (region == 0) {
    std::fill_n(sums, system_.padded_bins() * width, 0.0F);
  }
  if (system_.basis) {
    const TileGrid& tiles = system_.basis->tiles();
    for (Index tile = 0; tile < tiles.count(); ++tile) {
      system_.tile_kernels.forward(system_.basis->view(0, tile), part + tile * tiles.places() * width, sums, width);
    }
  } else {
    const Range bins = system_.regions.part(slot, region).bins;
    system_.kernels.add(sums + bins.begin * width, part, bins.size() * width);
  }
  if (region + 1 == system_.regions.count()) {
    std::fill_n(sums + (system_.padded_bins() - padding) * width, padding * width, 0.0F);
  }
}

/// A view is the sum of its regions' parts, in their order. A task either goes through all the regions and adds each
/// part at once, or takes one region, and a second loop adds the parts.
void ChunkProjector::forward(Range slots, const Array& image, const Visit& finish) {
  const std::shared_ptr<void> parts =
      shared_floats_ > 0 ? workspace_.take(shared_floats_ * Index{sizeof(float)}) : nullptr;
  shared_parts_ = static_cast<float*>(parts.get());
  const Index regions = system_.regions.count();
  const Index sets = groups() * (parts ? regions : 1);
  const Index wanted_tasks = threads_ == 1 ? 1 : Index{8} * threads_;
  const Index task_views = std::clamp<Index>(sets * slots.size() / wanted_tasks, 1, most_task_views(system_));
  const Index runs = divide_up(slots.size(), task_views);
  for_each(sets * runs, [&](Index index) {
    const Task task = start_task(index / runs % groups());
    const Index run = index % runs;
    const Range own{slots.begin + slots.size() * run / runs, slots.begin + slots.size() * (run + 1) / runs};
    if (parts) {
      forward_region(task, index / runs / groups(), slots.begin, own, image);
      return;
    }
    for (Index region = 0; region < regions; ++region) {
      forward_region(task, region, slots.begin, own, image);
      for (Index chunk = task.chunks.begin; chunk < task.chunks.end; ++chunk) {
        for (Index slot = own.begin; slot < own.end; ++slot) {
          float* sums = sinogram(chunk, slot - slots.begin);
          add_part(chunk, slot, region, part(task, chunk, slot, region, slots.begin, own), sums);
          if (region + 1 == regions) {
            finish(chunks_[chunk], slot, sums);
          }
        }
      }
    }
  });
  for_each(parts ? std::ssize(chunks_) * slots.size() : 0, [&](Index index) {
    const Index chunk = index % std::ssize(chunks_);
    const Index slot = slots.begin + index / std::ssize(chunks_);
    float* sums = sinogram(chunk, slot - slots.begin);
    for (Index region = 0; region < regions; ++region) {
      add_part(chunk, slot, region, part(start_task(0), chunk, slot, region, slots.begin, slots), sums);
    }
    finish(chunks_[chunk], slot, sums);
  });
}

void ChunkProjector::prepare(Range slots, const Visit& fill) {
  for_each(std::ssize(chunks_) * slots.size(), [&](Index task) {
    const Index chunk = task % std::ssize(chunks_);
    const Index index = task / std::ssize(chunks_);
    fill(chunks_[chunk], slots.begin + index, sinogram(chunk, index));
  });
}

void ChunkProjector::back_basis(Range indices) {
  const TileGrid& tiles = system_.basis->tiles();
  for_each(std::ssize(chunks_) * indices.size() * tiles.count(), [&](Index task) {
    const Index chunk = task / tiles.count() / indices.size();
    const Index view = task / tiles.count() % indices.size();
    const Index tile = task % tiles.count();
    const Index size = tiles.places() * chunks_[chunk].width;
    float* sums = histogram(chunk, view) + tile * size;
    std::fill_n(sums, size, 0.0F);
    system_.tile_kernels.back(system_.basis->view(0, tile), sinogram(chunk, indices.begin + view), sums,
                              chunks_[chunk].width);
  });
}

void ChunkProjector::back_tile(const Task& task, Range pass, Index tile, const Array& image) {
  Scratch& scratch = task.scratch;
  for (Index slot = pass.begin; slot < pass.end; ++slot) {
    const Index index = slot - pass.begin;
    TileView view = system_.first.view(slot, tile);
    view.own_stride = columns_.is_active() ? columns_.line_stride() : 0;
    view.next_entries = system_.first.view(std::min(slot + 1, pass.end - 1), tile).entries;
    const std::span<const float> needed = columns_.is_active()
                                              ? columns_.needs(slot, tile)
                                              : share(tile_of(image, task.chunks.begin, tile), index, pass.size());
    for (Index chunk = task.chunks.begin; chunk < task.chunks.end; ++chunk) {
      view.fetch = share(needed, chunk - task.chunks.begin, task.chunks.size());
      system_.tile_kernels.back(
          view, system_.basis ? histogram(chunk, index) : sinogram(chunk, index),
          columns_.is_active() ? columns_.lines() + chunks_[chunk].slices.begin : scratch.sums_of[chunk],
          chunks_[chunk].width);
    }
    if (columns_.is_active()) {
      columns_.gather(slot, tile, scratch.sums_of.data());
    }
  }
}

void ChunkProjector::back(Range slots, const Visit& finish, const Array& image, ZeroTiles zero_tiles) {
  const Index pass_views = system_.basis ? histogram_views : slots.size();
  for (Index begin = slots.begin; begin < slots.end; begin += pass_views) {
    const Range pass{begin, std::min(slots.end, begin + pass_views)};
    if (system_.basis) {
      back_basis({pass.begin - slots.begin, pass.end - slots.begin});
    }
    // The tasks go region by region, as in forward projection, so a thread gets much the same tiles in both.
    for_each(groups() * system_.first.tiles().count(), [&](Index index) {
      Index region = 0;
      while (index >= groups() * std::ssize(system_.regions.tiles(region))) {
        index -= groups() * std::ssize(system_.regions.tiles(region++));
      }
      const std::span<const int> tiles = system_.regions.tiles(region);
      const Index tile = tiles[index % std::ssize(tiles)];
      const Task task = start_task(index / std::ssize(tiles));
      if (zero_tiles == ZeroTiles::skipped && is_zero(task, image, tile)) {
        return;
      }
      for (Index chunk = task.chunks.begin; chunk < task.chunks.end; ++chunk) {
        float*& sums = task.scratch.sums_of[chunk];
        sums = pass == slots ? sums : &carried_[chunk][tile * tile_size(chunk)];
        std::fill_n(sums, pass.begin == slots.begin ? tile_size(chunk) : 0, 0.0F);
      }
      back_tile(task, pass, tile, image);
      for (Index chunk = task.chunks.begin; pass.end == slots.end && chunk < task.chunks.end; ++chunk) {
        finish(chunks_[chunk], tile, task.scratch.sums_of[chunk]);
      }
    });
  }
}

void ChunkProjector::back_uniform(Range slots, std::span<const float> sinograms, Array& x) {
  for_each(system_.first.tiles().count(), [&](Index tile) {
    Scratch& scratch = start_task(0).scratch;
    for (Index chunk = 0; chunk < std::ssize(chunks_); ++chunk) {
      scratch.sums_of[chunk] = x.data() + x.layout().start(chunks_[chunk]) + tile * tile_size(chunk);
    }
    for (Index slot = slots.begin; slot < slots.end; ++slot) {
      TileView view = system_.first.view(slot, tile);
      view.own_stride = 1;
      system_.kernels.taps_in_lanes.back(view, &sinograms[(slot - slots.begin) * system_.padded_bins()],
                                         scratch.view_tiles.data(), 1);
      columns_.gather_uniform(slot, tile, scratch.view_tiles.data(), scratch.sums_of.data());
    }
  });
}

}  // namespace osem::cpu
