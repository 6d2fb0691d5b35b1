#include "projector/tables/cuda/cuda_projector.hpp"

#include "data/support/error.hpp"
#include "projector/batches.hpp"
#include "projector/tables/cuda/cuda_workspace.hpp"

namespace osem {
namespace {

class CudaProjector final : public Projector {
 public:
  CudaProjector(const Tables& tables, const Subsets& subsets, const ProjectorOptions& options)
      : Projector(tables, subsets),
        system_(factorize(tables, options.path), subsets, options),
        fitting_slices_(system_.device.free_bytes() / cuda::workspace_bytes_per_slice(system_)) {}

  [[nodiscard]] std::string description() const override { return text("cuda (", system_.description(), ")"); }

  [[nodiscard]] Index batch_slices(Index slices) const override {
    const Index step = system_.strategy.pitch_step();
    const Index fitting = std::max(step, fitting_slices_ / step * step);
    // A stack that needs several batches anyway takes the size that one warp of back projection holds.
    const Index most = slices <= cuda::most_batch_slices ? cuda::most_batch_slices : cuda::most_back_slices;
    return even_batch(slices, std::min(fitting, most), step);
  }

  [[nodiscard]] Footprint workspace_bytes(Index slices, ScanParts parts) const override {
    return cuda::workspace_bytes(system_, slices, parts);
  }

  [[nodiscard]] Index peak_device_bytes() const override { return system_.device.peak_bytes(); }

  [[nodiscard]] std::unique_ptr<Workspace> make_workspace(Index slices) const override {
    if (tables().couples_slices() && slices > fitting_slices_) {
      const Index slice_bytes = cuda::workspace_bytes_per_slice(system_);
      throw OutOfMemory(text("the axial response couples all ", slices, " slices, which need up to ",
                             divide_up(slices * slice_bytes, 1'000'000), " MB on the GPU, but ",
                             fitting_slices_ * slice_bytes / 1'000'000, " MB are free: use {backend} cpu"));
    }
    return cuda::make_workspace(system_, slices);
  }

 private:
  cuda::System system_;
  Index fitting_slices_;
};

}  // namespace

std::unique_ptr<Projector> make_cuda_projector(const Tables& tables, const Subsets& subsets,
                                               const ProjectorOptions& options) {
  return std::make_unique<CudaProjector>(tables, subsets, options);
}

}  // namespace osem
