#include "projector/tables/cpu/cpu_workspace.hpp"

#include <algorithm>
#include <utility>

#include "data/model.hpp"
#include "data/support/parallel.hpp"
#include "projector/host_resampler.hpp"
#include "projector/tables/cpu/chunk_projector.hpp"
#include "projector/tables/cpu/penalty_kernel.hpp"

namespace osem::cpu {
namespace {

class CpuWorkspace final : public Workspace {
 public:
  CpuWorkspace(const System& system, Index slices, int threads)
      : tables_(system.tables),
        shape_(tables_.shape()),
        subsets_(system.subsets),
        system_(system),
        tiles_(system.first.tiles()),
        slices_(slices),
        threads_(threads),
        batch_(system, slices, threads),
        image_(make_arrays(batch_.chunks(), system.first.places())),
        efficiency_(threads, Buffer<float>(shape_.bins * system.tile_kernels.max_width, 0.0F)) {}

  void fill_image(float value) override {
    for (Buffer<float>& chunk : image_) {
      std::ranges::fill(chunk, value);
    }
  }

  void write_image(std::span<const float> image) override {
    for_each_voxel(image_, [&](float& own, Index index) { own = image[index]; });
  }

  void read_image(std::span<float> image) override {
    for_each_voxel(image_, [&](float own, Index index) { image[index] = own; });
  }

  void write_scan(const ScanSpans& scan) override {
    write_corrections(scan.slice_normalization, scan.attenuation);
    interleave(scan.counts, counts_);
    interleave(scan.additive, additive_);
    if (inverse_sensitivity_.empty()) {
      compute_sensitivity();
    }
  }

  void write_corrections(std::span<const float> slice_normalization, const AttenuationSlices& attenuation) override {
    const bool corrected = !slice_normalization.empty() || attenuation.map != nullptr;
    if (std::exchange(corrected_, corrected) || corrected) {
      inverse_sensitivity_.clear();
    }
    interleave(slice_normalization, slice_normalization_);
    batch_.columns().write_attenuation(attenuation);
  }

  std::span<const float> total_sensitivity() override { return total_sensitivity_; }

  void forward(std::span<float> projections) override {
    std::ranges::fill(projections, 0.0F);
    for (Index subset = 0; subset < subsets_.count(); ++subset) {
      batch_.forward(subsets_.slots(subset), image_, [&](Index chunk, Index slot, const float* sums) {
        const Index view = subsets_.order()[slot];
        const float* efficiency = view_efficiency(batch_, chunk, view);
        // A view that is listed twice in a subset is written by its first slot only.
        const auto views = subsets_[subset];
        if (std::ranges::find(views, view) - views.begin() == slot - subsets_.slots(subset).begin) {
          for_each_bin(chunk, view, [&](Index own, Index index) { projections[index] = sums[own] * efficiency[own]; });
        }
      });
    }
  }

  void back(std::span<const float> projections) override {
    fill_image(0);
    for (Index subset = 0; subset < subsets_.count(); ++subset) {
      batch_.for_each(subsets_.slots(subset).size(), [&](Index chunk, Index index) {
        const Index view = subsets_[subset][index];
        const float* efficiency = view_efficiency(batch_, chunk, view);
        float* bins = batch_.sinogram(chunk, index);
        for_each_bin(chunk, view, [&](Index own, Index from) { bins[own] = projections[from] * efficiency[own]; });
      });
      batch_.back(subsets_.slots(subset), [&](Index chunk, Index tile, const float* sums) {
        const Index size = tiles_.places() * batch_.chunks()[chunk].width;
        float* image = &image_[chunk][tile * size];
        std::transform(image, image + size, sums, image, std::plus{});
      });
    }
  }

  void forward_ratio(Index subset) override {
    batch_.forward(subsets_.slots(subset), image_, [this](Index chunk, Index slot, float* sums) {
      const Index view = subsets_.order()[slot];
      const Index size = shape_.bins * batch_.chunks()[chunk].width;
      const ViewCounts measured{&counts_[chunk][view * size],
                                additive_.empty() ? nullptr : &additive_[chunk][view * size]};
      system_.kernels.ratio(sums, view_efficiency(batch_, chunk, view), measured, size);
    });
  }

  void back_update(Index subset) override {
    batch_.back(
        subsets_.slots(subset),
        [this, subset](Index chunk, Index tile, const float* correction) {
          const Index width = batch_.chunks()[chunk].width;
          const Index place = tile * tiles_.places();
          system_.kernels.update(&image_[chunk][place * width], correction, inverse_sensitivity(subset, chunk, place),
                                 per_slice(), tiles_.places(), width);
        },
        &image_);
  }

  void write_support(std::span<const float> mean_sensitivity) override {
    if (padded_.empty()) {
      mean_sensitivity_ = make_arrays(batch_.chunks(), system_.first.places());
      padded_.assign(padded_grid().size(), no_voxel);
    }
    for_each_voxel(mean_sensitivity_, [&](float& own, Index index) { own = mean_sensitivity[index]; });
    held_.assign(threads_, Buffer<std::int32_t>(slices_, 0));
  }

  void back_penalised(Index subset, const Penalty& penalty) override {
    const PaddedGrid grid = padded_grid();
    batch_.for_each(tiles_.count(), [&](Index chunk, Index tile) {
      const Chunk& part = batch_.chunks()[chunk];
      tiles_.for_each_voxel(static_cast<int>(tile), [&](int place, int voxel) {
        const Index own = (tile * tiles_.places() + place) * part.width;
        const float* image = &image_[chunk][own];
        std::transform(image, image + part.slices.size(), &mean_sensitivity_[chunk][own],
                       &padded_[grid.index(voxel, static_cast<int>(part.slices.begin))],
                       [](float activity, float mean) { return padded_value(activity, mean); });
      });
    });
    const PenaltyKernel update = best_penalty_kernel();
    const auto finish = [&](Index chunk, Index tile, const float* correction) {
      const Chunk& part = batch_.chunks()[chunk];
      tiles_.for_each_voxel(static_cast<int>(tile), [&](int place, int voxel) {
        const Index row = tile * tiles_.places() + place;
        update(penalty, grid,
               {.image = &image_[chunk][row * part.width],
                .correction = correction + place * part.width,
                .inverse_sensitivity = inverse_sensitivity(subset, chunk, row),
                .per_slice = per_slice(),
                .mean_sensitivity = &mean_sensitivity_[chunk][row * part.width],
                .padded = &padded_[grid.index(voxel, static_cast<int>(part.slices.begin))],
                .held = &held_[thread_index()][part.slices.begin],
                .slices = part.slices.size()});
      });
    };
    batch_.back(subsets_.slots(subset), finish, &image_);
  }

  std::vector<std::int32_t> held_slices() override {
    std::vector<std::int32_t> held(slices_);
    for (const Buffer<std::int32_t>& own : held_) {
      std::ranges::transform(held, own, held.begin(), std::bit_or{});
    }
    return held;
  }

  void write_resampling(const Resampling& source) override { resampler_.emplace(source, threads_); }

  void draw(std::uint32_t replicate) override {
    interleave(resampler_->counts(replicate), counts_);
    if (resampler_->draws_additive()) {
      interleave(resampler_->additive(replicate), additive_);
    }
  }

 private:
  /// Whether the slices' matrices differ.
  [[nodiscard]] bool per_slice() const { return corrected_ || shape_.axial_taps > 0; }

  [[nodiscard]] PaddedGrid padded_grid() const {
    return {static_cast<int>(shape_.ny), static_cast<int>(shape_.nx), static_cast<int>(slices_)};
  }

  /// For a place counted through all the tiles.
  [[nodiscard]] const float* inverse_sensitivity(Index subset, Index chunk, Index place) const {
    const Index row = subset * system_.first.places() + place;
    return per_slice() ? &inverse_sensitivity_[chunk][row * batch_.chunks()[chunk].width]
                       : &inverse_sensitivity_[0][row];
  }

  /// Calls visit(a voxel of an image in the workspace's layout, its index in [slices, ny, nx]).
  template <class Visit>
  void for_each_voxel(ChunkArrays& image, Visit visit) {
    batch_.for_each(tiles_.count(), [&](Index chunk, Index tile) {
      const auto& [slices, width] = batch_.chunks()[chunk];
      for (Index slice = slices.begin; slice < slices.end; ++slice) {
        float* own = &image[chunk][tile * tiles_.places() * width + slice - slices.begin];
        tiles_.for_each_voxel(static_cast<int>(tile), [&, stride = width](int place, int voxel) {
          visit(own[place * stride], slice * shape_.voxels() + voxel);
        });
      }
    });
  }

  /// Calls visit(a bin's index in the chunk's [bin][width], its index in [slices, views, bins]).
  template <class Visit>
  void for_each_bin(Index chunk, Index view, Visit visit) const {
    const auto& [slices, width] = batch_.chunks()[chunk];
    for (Index slice = slices.begin; slice < slices.end; ++slice) {
      for (Index bin = 0; bin < shape_.bins; ++bin) {
        visit(bin * width + slice - slices.begin, (slice * shape_.views + view) * shape_.bins + bin);
      }
    }
  }

  /// From [slices, views, bins] to each chunk's [view][bin][width]. No values give no arrays.
  void interleave(std::span<const float> values, ChunkArrays& arrays) {
    if (values.empty()) {
      arrays.clear();
      return;
    }
    if (arrays.empty()) {
      arrays = make_arrays(batch_.chunks(), shape_.views * shape_.bins);
    }
    batch_.for_each(shape_.views, [&](Index chunk, Index view) {
      float* bins = &arrays[chunk][view * shape_.bins * batch_.chunks()[chunk].width];
      for_each_bin(chunk, view, [&](Index own, Index index) { bins[own] = values[index]; });
    });
  }

  /// A view's efficiencies as [bin][width], in the calling thread's own buffer.
  const float* view_efficiency(const ChunkProjector& batch, Index chunk, Index view) {
    const Index width = batch.chunks()[chunk].width;
    float* efficiency = efficiency_[thread_index()].data();
    for (Index bin = 0; bin < shape_.bins; ++bin) {
      std::fill_n(efficiency + bin * width, width,
                  bin_efficiency<float>(tables_.normalization()[view * shape_.bins + bin]));
    }
    if (!slice_normalization_.empty()) {
      const float* factors = &slice_normalization_[chunk][view * shape_.bins * width];
      for (Index index = 0; index < shape_.bins * width; ++index) {
        efficiency[index] *= bin_efficiency<float>(factors[index]);
      }
    }
    return efficiency;
  }

  /// Back-projects the efficiencies: of every slice if they differ, else of one.
  void compute_sensitivity() {
    std::optional<ChunkProjector> one_slice;
    ChunkProjector& batch = per_slice() ? batch_ : one_slice.emplace(system_, 1, threads_);
    const std::vector<Chunk> shared{{{0, 1}, 1}};
    const std::span<const Chunk> kept = per_slice() ? batch.chunks() : shared;
    ChunkArrays inverse = make_arrays(kept, subsets_.count() * system_.first.places());
    total_sensitivity_.assign((per_slice() ? slices_ : 1) * shape_.voxels(), 0.0F);

    for (Index subset = 0; subset < subsets_.count(); ++subset) {
      batch.for_each(subsets_.slots(subset).size(), [&](Index chunk, Index index) {
        std::copy_n(view_efficiency(batch, chunk, subsets_[subset][index]), shape_.bins * batch.chunks()[chunk].width,
                    batch.sinogram(chunk, index));
      });
      batch.back(subsets_.slots(subset), [&](Index chunk, Index tile, const float* sums) {
        const Index row = subset * system_.first.places() + tile * tiles_.places();
        tiles_.for_each_voxel(static_cast<int>(tile), [&](int place, int voxel) {
          for (Index lane = 0; lane < kept[chunk].slices.size(); ++lane) {
            const float sensitivity = sums[place * batch.chunks()[chunk].width + lane];
            inverse[chunk][(row + place) * kept[chunk].width + lane] = invert_sensitivity(sensitivity);
            total_sensitivity_[(kept[chunk].slices.begin + lane) * shape_.voxels() + voxel] += seen_part(sensitivity);
          }
        });
      });
    }
    inverse_sensitivity_ = std::move(inverse);
  }

  const Tables& tables_;
  const TableShape& shape_;
  const Subsets& subsets_;
  const System& system_;
  const TileGrid& tiles_;
  Index slices_;
  int threads_;
  bool corrected_ = false;
  ChunkProjector batch_;
  ChunkArrays image_;  ///< [tile][place][width]
  ChunkArrays counts_;
  ChunkArrays additive_;
  ChunkArrays slice_normalization_;
  ChunkArrays inverse_sensitivity_;  ///< [subset][tile][place], with a width only if the slices differ.
  ChunkArrays efficiency_;           ///< One a thread.
  std::vector<float> total_sensitivity_;
  ChunkArrays mean_sensitivity_;
  Buffer<float> padded_;                    ///< See PaddedGrid.
  std::vector<Buffer<std::int32_t>> held_;  ///< [thread][slice]
  std::optional<HostResampler> resampler_;
};

}  // namespace

std::unique_ptr<Workspace> make_workspace(const System& system, Index slices, int threads) {
  return std::make_unique<CpuWorkspace>(system, slices, threads);
}

Index workspace_bytes(const System& system, Index slices, int threads, ScanParts parts) {
  const TableShape& shape = system.tables.shape();
  const Index width = total_width(system.chunks(slices));
  const Index places = system.first.places();
  const Index sensitivity = (system.subsets.count() + 1) * places;
  const bool per_slice = parts.slice_normalization || parts.attenuation || shape.axial_taps > 0;
  const Index scans = 1 + (parts.additive || parts.scatter_windows > 0 ? 1 : 0) + (parts.slice_normalization ? 1 : 0);
  const Index projection = ChunkProjector::floats_per_slice(system, threads);
  Index floats = width * (places + scans * shape.views * shape.bins + projection) +
                 (per_slice ? width * sensitivity : sensitivity + system.tile_kernels.width_step * projection) +
                 threads * shape.bins * system.tile_kernels.max_width;
  if (parts.attenuation) {
    const Index image = places * round_up(width, padding);
    const bool keeps_factors = image * shape.views <= system.attenuation_cache_bytes / Index{sizeof(float)};
    floats += image * (parts.mu_layers + (keeps_factors ? shape.views : 0));
  }
  if (parts.penalty) {
    floats += width * places + (shape.ny + 2) * (shape.nx + 2) * (slices + 2) + (threads + 1) * slices;
  }
  return Index{sizeof(float)} * floats + HostResampler::bytes(shape, slices, parts);
}

}  // namespace osem::cpu
