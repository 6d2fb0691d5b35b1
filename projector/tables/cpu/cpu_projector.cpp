#include "projector/tables/cpu/cpu_projector.hpp"

#include "data/support/error.hpp"
#include "data/support/parallel.hpp"
#include "projector/batches.hpp"
#include "projector/tables/cpu/cpu_workspace.hpp"

namespace osem {
namespace {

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

  [[nodiscard]] Footprint workspace_bytes(Index slices, ScanParts parts) const override {
    return {.host = cpu::workspace_bytes(system_, slices, threads_, parts)};
  }

  [[nodiscard]] std::unique_ptr<Workspace> make_workspace(Index slices) const override {
    // Threads that get less work than this spend longer meeting than working, above all on a busy machine.
    constexpr Index thread_products = Index{1} << 20;
    const Index products = subsets().largest() * tables().shape().voxels() * system_.first.taps() * slices;
    return cpu::make_workspace(system_, slices,
                               static_cast<int>(std::clamp<Index>(products / thread_products, 1, threads_)));
  }

 private:
  int threads_;
  cpu::System system_;
};

}  // namespace

std::unique_ptr<Projector> make_cpu_projector(const Tables& tables, const Subsets& subsets,
                                              const ProjectorOptions& options) {
  return std::make_unique<CpuProjector>(tables, subsets, options);
}

}  // namespace osem
