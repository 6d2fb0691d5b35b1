#include "projector/tables/cpu/chunk_projector.hpp"

#include "data/support/parallel.hpp"
#include "projector/host/flush_denormals.hpp"

namespace osem::cpu {
namespace {

/// Histograms are large, so back projection goes through a subset this many views at a time.
constexpr Index histogram_views = 8;

std::span<const float> chunk_of(const Array& image, const Chunk& chunk) {
  return {image.data() + image.layout().start(chunk), static_cast<std::size_t>(image.layout().places() * chunk.width)};
}

/// Part `index` of a tile that `count` kernel calls fetch between them; nothing past the last tile.
std::span<const float> share_of_tile(std::span<const float> chunk, Index tile, Index size, Index index, Index count) {
  const Index begin = tile * size + size * index / count;
  return begin < std::ssize(chunk) ? chunk.subspan(begin, size / count) : std::span<const float>();
}

}  // namespace

ChunkProjector::ChunkProjector(const CpuPlan& system, Workspace& workspace, const Layout& layout,
                               const AttenuationSlices& attenuation, int threads)
    : system_(system),
      chunks_(layout.chunks().begin(), layout.chunks().end()),
      threads_(threads),
      columns_(system.tables, system.first.tiles(), workspace, layout, attenuation, threads,
               system.attenuation_cache_bytes),
      sinograms_(make_arrays(system.subsets.largest() * system.padded_bins())),
      scratch_(threads) {
  if (system.basis) {
    histogram_rows_ = std::max(system.first.padded_bins(), system.basis->places());
    histograms_ = make_arrays(std::min(system.subsets.largest(), histogram_views) * histogram_rows_);
    carried_ = make_arrays(system.first.places());
  }
  for (Scratch& scratch : scratch_) {
    scratch.sums.resize(std::max<Index>(histogram_rows_, system.first.tiles().places()) * layout.pitch());
    scratch.view_tiles.resize(system.first.tiles().places() * layout.pitch());
    scratch.sum_parts.resize(chunks_.size());
    scratch.view_parts.resize(chunks_.size());
    scratch.image_parts.resize(chunks_.size());
  }
}

Index ChunkProjector::floats_per_slice(const CpuPlan& system, int threads) {
  const Index histogram = system.basis ? std::max(system.first.padded_bins(), system.basis->places()) : 0;
  return system.subsets.largest() * system.padded_bins() + histogram_views * histogram +
         (system.basis ? system.first.places() : 0) + threads * (histogram + Index{3} * system.first.tiles().places());
}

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

void ChunkProjector::for_each(Index count, const std::function<void(Index chunk, Index index)>& task) const {
  const ThreadLimit limit(threads_);
  parallel_for(std::ssize(chunks_) * count, [&](Index index) {
    const FlushDenormals flush;
    task(index / count, index % count);
  });
}

void ChunkProjector::for_each_group(Index count,
                                    const std::function<void(Range chunks, Index index, Scratch& scratch)>& task) {
  const Index sum_rows = std::max<Index>(histogram_rows_, system_.first.tiles().places());
  for_each(count, [&](Index first, Index index) {
    if (columns_.is_active() && first > 0) {
      return;
    }
    const Range group{first, columns_.is_active() ? std::ssize(chunks_) : first + 1};
    Scratch& scratch = scratch_[thread_index()];
    for (Index chunk = group.begin; chunk < group.end; ++chunk) {
      const Index earlier = chunks_[chunk].slices.begin - chunks_[first].slices.begin;
      scratch.sum_parts[chunk] = &scratch.sums[earlier * sum_rows];
      scratch.view_parts[chunk] = &scratch.view_tiles[earlier * system_.first.tiles().places()];
    }
    task(group, index, scratch);
  });
}

void ChunkProjector::forward_views(Range group, Range slots, Index first_index, const Array& image, Scratch& scratch) {
  const auto forward_tile = system_.tile_kernels.forward;
  for (Index chunk = group.begin; chunk < group.end; ++chunk) {
    std::fill_n(sinogram(chunk, first_index), slots.size() * system_.padded_bins() * chunks_[chunk].width, 0.0F);
    std::fill_n(scratch.sum_parts[chunk], histogram_rows_ * chunks_[chunk].width, 0.0F);
  }
  for (Index tile = 0; tile < system_.first.tiles().count(); ++tile) {
    for (Index chunk = group.begin; chunk < group.end; ++chunk) {
      scratch.image_parts[chunk] = &chunk_of(image, chunks_[chunk])[tile * tile_size(chunk)];
    }
    for (Index index = 0; index < slots.size(); ++index) {
      TileView view = system_.first.view(slots.begin + index, tile);
      if (columns_.is_active()) {
        columns_.spread(system_.subsets.order()[slots.begin + index], tile, scratch.image_parts.data(),
                        scratch.view_parts.data());
      }
      for (Index chunk = group.begin; chunk < group.end; ++chunk) {
        view.fetch = share_of_tile(chunk_of(image, chunks_[chunk]), tile + 1, tile_size(chunk), index, slots.size());
        forward_tile(view, columns_.is_active() ? scratch.view_parts[chunk] : scratch.image_parts[chunk],
                     system_.basis ? scratch.sum_parts[chunk] : sinogram(chunk, first_index + index),
                     chunks_[chunk].width);
      }
    }
  }
  for (Index chunk = group.begin; system_.basis && chunk < group.end; ++chunk) {
    const Index width = chunks_[chunk].width;
    for (Index tile = 0; tile < system_.basis->tiles().count(); ++tile) {
      forward_tile(system_.basis->view(0, tile),
                   scratch.sum_parts[chunk] + tile * system_.basis->tiles().places() * width,
                   sinogram(chunk, first_index), width);
    }
  }
}

void ChunkProjector::forward(Range slots, const Array& image, const Visit& finish) {
  // A task that takes several views reads each tile from the cache, but every thread must still get a few tasks.
  // A thread has room for one view's histogram.
  const Index views = (columns_.is_active() ? 1 : std::ssize(chunks_)) * slots.size();
  const Index task_views = system_.basis ? 1 : std::clamp<Index>(views / (Index{2} * threads_), 1, 8);
  for_each_group(divide_up(slots.size(), task_views), [&](Range group, Index task, Scratch& scratch) {
    const Range own{slots.begin + task * task_views, std::min(slots.end, slots.begin + (task + 1) * task_views)};
    forward_views(group, own, own.begin - slots.begin, image, scratch);
    for (Index chunk = group.begin; chunk < group.end; ++chunk) {
      const Index width = chunks_[chunk].width;
      for (Index slot = own.begin; slot < own.end; ++slot) {
        float* sums = sinogram(chunk, slot - slots.begin);
        std::fill_n(sums + (system_.padded_bins() - padding) * width, padding * width, 0.0F);
        finish(chunks_[chunk], slot, sums);
      }
    }
  });
}

void ChunkProjector::prepare(Range slots, const Visit& fill) {
  for_each(slots.size(),
           [&](Index chunk, Index index) { fill(chunks_[chunk], slots.begin + index, sinogram(chunk, index)); });
}

void ChunkProjector::back_basis(Range indices) {
  const TileGrid& tiles = system_.basis->tiles();
  for_each(indices.size() * tiles.count(), [&](Index chunk, Index task) {
    const Index view = task / tiles.count();
    const Index tile = task % tiles.count();
    const Index size = tiles.places() * chunks_[chunk].width;
    float* sums = histogram(chunk, view) + tile * size;
    std::fill_n(sums, size, 0.0F);
    system_.tile_kernels.back(system_.basis->view(0, tile), sinogram(chunk, indices.begin + view), sums,
                              chunks_[chunk].width);
  });
}

void ChunkProjector::back_tile(Range group, Range pass, Index tile, const Array& image, Scratch& scratch) {
  for (Index index = 0; index < pass.size(); ++index) {
    TileView view = system_.first.view(pass.begin + index, tile);
    for (Index chunk = group.begin; chunk < group.end; ++chunk) {
      float* sums = scratch.sum_parts[chunk];
      if (columns_.is_active()) {
        sums = scratch.view_parts[chunk];
        std::fill_n(sums, tile_size(chunk), 0.0F);
      }
      view.fetch = share_of_tile(chunk_of(image, chunks_[chunk]), tile, tile_size(chunk), index, pass.size());
      system_.tile_kernels.back(view, system_.basis ? histogram(chunk, index) : sinogram(chunk, index), sums,
                                chunks_[chunk].width);
    }
    if (columns_.is_active()) {
      columns_.gather(system_.subsets.order()[pass.begin + index], tile, scratch.view_parts.data(),
                      scratch.sum_parts.data());
    }
  }
}

void ChunkProjector::back(Range slots, const Visit& finish, const Array& image) {
  const Index pass_views = system_.basis ? histogram_views : slots.size();
  for (Index begin = slots.begin; begin < slots.end; begin += pass_views) {
    const Range pass{begin, std::min(slots.end, begin + pass_views)};
    if (system_.basis) {
      back_basis({pass.begin - slots.begin, pass.end - slots.begin});
    }
    for_each_group(system_.first.tiles().count(), [&](Range group, Index tile, Scratch& scratch) {
      for (Index chunk = group.begin; chunk < group.end; ++chunk) {
        float*& sums = scratch.sum_parts[chunk];
        sums = pass == slots ? sums : &carried_[chunk][tile * tile_size(chunk)];
        std::fill_n(sums, pass.begin == slots.begin ? tile_size(chunk) : 0, 0.0F);
      }
      back_tile(group, pass, tile, image, scratch);
      for (Index chunk = group.begin; pass.end == slots.end && chunk < group.end; ++chunk) {
        finish(chunks_[chunk], tile, scratch.sum_parts[chunk]);
      }
    });
  }
}

}  // namespace osem::cpu
