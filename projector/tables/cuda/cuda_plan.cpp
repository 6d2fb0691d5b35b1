#include "projector/tables/cuda/cuda_plan.hpp"

#include <array>

#include "data/support/error.hpp"

namespace osem::cuda {

CudaPlan::CudaPlan(const Factors& factors, const Subsets& planned_subsets, const ProjectorOptions& options)
    : shape(factors.first.tables.shape()),
      subsets(planned_subsets),
      rank(factors.first.taps),
      attenuation_cache_bytes(options.attenuation_cache_bytes),
      device(options.device),
      strategy(factors, subsets, options, device.hardware()),
      normalization(device, factors.first.tables.normalization()),
      order(device, subsets.order()) {
  if (auto plan =
          options.path == KernelPath::automatic ? plan_separable(factors.first, subsets.order()) : std::nullopt) {
    separable.emplace(device, factors.first, std::move(*plan));
    return;
  }
  first.emplace(device, factors.first, subsets.order(), strategy);
  if (shape.axial_taps > 0) {
    axial.emplace(device, factors.first.tables, AxialPlan(factors.first.tables));
  }
  if (factors.basis) {
    basis.emplace(device, *factors.basis, std::array{0}, strategy);
  }
}

std::string CudaPlan::description() const {
  const char* kernels = separable ? "separable" : "banded";
  if (!separable && last().forward.uses_tensor_cores()) {
    kernels = last().back.uses_tensor_cores() ? "tensor cores" : "tensor cores forward, banded back";
  }
  return text(device.name(), ", ", basis ? text("low rank ", rank, ", ") : "", kernels);
}

}  // namespace osem::cuda
