#include "projector/tables/cpu/cpu_projector.hpp"

#include <algorithm>

#include "data/model.hpp"
#include "data/support/error.hpp"
#include "data/support/parallel.hpp"
#include "projector/host/host_workspace.hpp"
#include "projector/tables/cpu/chunk_projector.hpp"

namespace osem::cpu {
namespace {

class CpuOperator final : public Operator {
 public:
  CpuOperator(const CpuPlan& system, Workspace& workspace, const Layout& image, const ScanForm& form,
              const ScanSpans& scan, int threads)
      : Operator(workspace, image, {form}, system.subsets.count()),
        system_(system),
        subsets_(system.subsets),
        bins_(system.tables.shape().bins),
        tile_places_(system.first.tiles().places()),
        threads_(threads),
        projector_(system, workspace, image, scan.attenuation, threads),
        efficiency_(threads, Buffer<float>(bins_ * system.tile_kernels.max_width, 0.0F)) {
    if (!scan.slice_normalization.empty()) {
      slice_normalization_.emplace(workspace, form.layout, scan.slice_normalization);
    }
  }

  void forward(Index subset, const Array& x, std::span<Array> y) override {
    const Range slots = subsets_.slots(subset);
    projector_.forward(slots, x, [&](const Chunk& chunk, Index slot, const float* sums) {
      const Index view = subsets_.order()[slot];
      // A view that is listed twice in a subset is written by its first slot only.
      if (const auto views = subsets_[subset]; std::ranges::find(views, view) - views.begin() == slot - slots.begin) {
        std::transform(sums, sums + bins_ * chunk.width, efficiency(chunk, view), view_of(y.front(), chunk, view),
                       std::multiplies{});
      }
    });
  }

  void back(Index subset, std::span<const Array> y, Array& x) override {
    projector_.prepare(subsets_.slots(subset), [&](const Chunk& chunk, Index slot, float* sinogram) {
      const Index view = subsets_.order()[slot];
      const float* values = view_of(y.front(), chunk, view);
      std::transform(values, values + bins_ * chunk.width, efficiency(chunk, view), sinogram, std::multiplies{});
    });
    add_back(projector_, subset, x);
  }

  void correct(Index subset, const Array& x, std::span<const Measured> y, Array& correction) override {
    divide_counts(subset, x, y.front());
    add_back(projector_, subset, correction);
  }

  void update(Index subset, Array& x, std::span<const Measured> y) override {
    const Array& inverse = sensitivities().inverse[subset];
    divide_counts(subset, x, y.front());
    const auto finish = [&](const Chunk& chunk, Index tile, const float* correction) {
      system_.kernels.update(tile_of(x, chunk, tile), correction,
                             per_slice() ? tile_of(inverse, chunk, tile) : inverse.data() + tile * tile_places_,
                             per_slice(), tile_places_, chunk.width);
    };
    projector_.back(subsets_.slots(subset), finish, x, ZeroTiles::skipped);
  }

  /// Back-projects the efficiencies: of every slice if they differ, else of one.
  Array sensitivity(Index subset) override {
    Array sums(workspace(), per_slice() ? image() : image().with_slices(1));
    if (projector_.has_columns() && !slice_normalization_ && !system_.basis) {
      projector_.back_uniform(subsets_.slots(subset), bin_efficiencies(subset), sums);
      return sums;
    }
    std::optional<ChunkProjector> one_slice;
    ChunkProjector& projector =
        per_slice() ? projector_
                    : one_slice.emplace(system_, workspace(), sums.layout(), AttenuationSlices{}, threads_);
    projector.prepare(subsets_.slots(subset), [&](const Chunk& chunk, Index slot, float* sinogram) {
      std::copy_n(efficiency(chunk, subsets_.order()[slot]), bins_ * chunk.width, sinogram);
    });
    add_back(projector, subset, sums);
    if (per_slice()) {
      return sums;
    }
    Array shared(workspace(), image().shared());
    shared.add(sums);
    return shared;
  }

 private:
  /// Whether the slices' matrices differ.
  [[nodiscard]] bool per_slice() const { return slice_normalization_ || projector_.has_columns(); }

  [[nodiscard]] float* view_of(const Array& scan, const Chunk& chunk, Index view) const {
    return scan.data() + scan.layout().start(chunk) + view * bins_ * chunk.width;
  }

  [[nodiscard]] float* tile_of(const Array& array, const Chunk& chunk, Index tile) const {
    return array.data() + array.layout().start(chunk) + tile * tile_places_ * chunk.width;
  }

  /// Those that the tables give, as [the subset's view][padded bin].
  [[nodiscard]] Buffer<float> bin_efficiencies(Index subset) const {
    Buffer<float> values(subsets_[subset].size() * system_.padded_bins(), 0.0F);
    float* sinogram = values.data();
    for (const Index view : subsets_[subset]) {
      std::ranges::transform(system_.tables.normalization().subspan(view * bins_, bins_), sinogram,
                             [](float factor) { return bin_efficiency<float>(factor); });
      sinogram += system_.padded_bins();
    }
    return values;
  }

  /// A view's efficiencies as [bin][width], in the calling thread's own buffer.
  const float* efficiency(const Chunk& chunk, Index view) {
    float* own = efficiency_[thread_index()].data();
    for (Index bin = 0; bin < bins_; ++bin) {
      std::fill_n(own + bin * chunk.width, chunk.width,
                  bin_efficiency<float>(system_.tables.normalization()[view * bins_ + bin]));
    }
    if (slice_normalization_) {
      const float* factors = view_of(*slice_normalization_, chunk, view);
      for (Index index = 0; index < bins_ * chunk.width; ++index) {
        own[index] *= bin_efficiency<float>(factors[index]);
      }
    }
    return own;
  }

  /// Leaves the ratios for the next back projection.
  void divide_counts(Index subset, const Array& x, const Measured& y) {
    projector_.forward(subsets_.slots(subset), x, [&](const Chunk& chunk, Index slot, float* sums) {
      const Index view = subsets_.order()[slot];
      const ViewCounts measured{view_of(y.counts, chunk, view),
                                y.additive ? view_of(*y.additive, chunk, view) : nullptr};
      system_.kernels.ratio(sums, efficiency(chunk, view), measured, bins_ * chunk.width);
    });
  }

  void add_back(ChunkProjector& projector, Index subset, Array& x) {
    const auto finish = [&](const Chunk& chunk, Index tile, const float* sums) {
      system_.kernels.add(tile_of(x, chunk, tile), sums, tile_places_ * chunk.width);
    };
    projector.back(subsets_.slots(subset), finish, x, ZeroTiles::included);
  }

  const CpuPlan& system_;
  const Subsets& subsets_;
  Index bins_;
  Index tile_places_;
  int threads_;
  ChunkProjector projector_;
  std::optional<Array> slice_normalization_;
  std::vector<Buffer<float>> efficiency_;  ///< One a thread.
};

class CpuProjector final : public Projector {
 public:
  CpuProjector(const Tables& tables, const Subsets& subsets, const ProjectorOptions& options)
      : Projector(tables, subsets),
        threads_(thread_count()),
        system_(factorize(tables, options.path), subsets, options) {}

  [[nodiscard]] std::string description() const override {
    return text("cpu (", threads_, threads_ == 1 ? " thread, " : " threads, ", system_.description(), ")");
  }

  /// Enough slices to fill the vectors and occupy the threads; more would only leave the cache.
  [[nodiscard]] Index batch_slices(Index slices) const override {
    return even_batch(slices, 128, system_.tile_kernels.width_step);
  }

  [[nodiscard]] OperatorBytes operator_bytes(Index slices, ScanFactors factors) const override {
    constexpr Index bytes = sizeof(float);
    const TableShape& shape = tables().shape();
    const Index step = system_.tile_kernels.width_step;
    const Index width = round_up(slices, step);
    const Index scan = bytes * width * shape.views * shape.bins;
    const Index lane = bytes * ChunkProjector::floats_per_slice(system_, threads_);
    const Index parts = bytes * ChunkProjector::borrowed_per_slice(system_, threads_);
    const Index columns = Columns::bytes(system_, width, factors.attenuation, threads_);
    const bool shares = !factors.slice_normalization && !factors.attenuation && shape.axial_taps == 0;
    return {.kept = width * lane + bytes * threads_ * shape.bins * system_.tile_kernels.max_width + columns +
                    (factors.slice_normalization ? scan : 0),
            .borrowed = width * parts + (shares ? step * (lane + parts + bytes * system_.first.places()) : 0),
            .image = bytes * width * system_.first.places(),
            .scan = scan,
            .shares_sensitivity = shares};
  }

  [[nodiscard]] std::shared_ptr<Workspace> make_workspace() const override { return make_cpu_workspace(threads_); }

  [[nodiscard]] std::unique_ptr<Operator> make_operator(Workspace& workspace, Index slices,
                                                        const ScanSpans& scan) const override {
    // Threads that get less work than this spend longer meeting than working, above all on a busy machine.
    constexpr Index thread_products = Index{1} << 20;
    const Index products = subsets().largest() * tables().shape().voxels() * system_.first.taps() * slices;
    const Packing bins{system_.tile_kernels.width_step, system_.tile_kernels.max_width};
    const Packing voxels{bins.step, bins.most_width, system_.first.tiles().places()};
    return std::make_unique<CpuOperator>(system_, workspace, Layout(image_shape(slices), voxels),
                                         scan_form(Layout(scan_shape(slices), bins)), scan,
                                         static_cast<int>(std::clamp<Index>(products / thread_products, 1, threads_)));
  }

 private:
  int threads_;
  CpuPlan system_;
};

}  // namespace
}  // namespace osem::cpu

namespace osem {

std::unique_ptr<Projector> make_cpu_projector(const Tables& tables, const Subsets& subsets,
                                              const ProjectorOptions& options) {
  return std::make_unique<cpu::CpuProjector>(tables, subsets, options);
}

}  // namespace osem
