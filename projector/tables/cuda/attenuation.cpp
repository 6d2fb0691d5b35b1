#include "projector/tables/cuda/attenuation.hpp"

#include "data/slices.hpp"

namespace osem::cuda {

Attenuation::Attenuation(const CudaPlan& plan, CudaWorkspace& workspace, const Layout& layout,
                         const AttenuationSlices& slices)
    : plan_(plan), workspace_(workspace), layout_(flat(layout)), mu_(workspace, layout, slices.mu_per_cm()) {
  const RayPlan rays(slices);
  rays_ = rays.rays();
  rays_.steps = (steps_ = workspace.take_copy(rays.steps())).get();
  rays_.depths = (depths_ = workspace.take_copy(rays.depths())).get();
  rays_.crossings = (crossings_ = workspace.take_copy(rays.crossings())).get();
  if (plan.separable) {
    highest_mu_ = std::static_pointer_cast<float>(workspace.take(layout_.voxels * Index{sizeof(float)}));
    split_mu(mu_.data(), layout_, highest_mu_.get(), workspace.device().stream());
  }
  const Index bytes = plan.shape.views * view_bytes(plan, layout_.pitch);
  const std::optional<Index>& limit = plan.attenuation_cache_bytes;
  if (limit ? bytes <= *limit : workspace.has_idle(bytes) || bytes <= workspace.device().free_bytes() / 3 * 2) {
    kept_ = compute({0, plan.shape.views}, nullptr);
  }
}

Index Attenuation::view_bytes(const CudaPlan& plan, Index pitch) {
  return plan.shape.voxels() *
         static_cast<Index>(plan.separable ? pitch * sizeof(std::uint16_t) + sizeof(float) : pitch * sizeof(float));
}

Attenuation::Values Attenuation::of(Range pass) const {
  if (!kept_.memory) {
    return compute(pass, plan_.order.data());
  }
  Values own = kept_;
  own.order = plan_.order.data() + pass.begin;
  return own;
}

Attenuation::Values Attenuation::compute(Range slots, const std::int32_t* order) const {
  const Index views = std::max(slots.size(), plan_.strategy.pass_views());
  Values all{workspace_.take(views * view_bytes(plan_, layout_.pitch))};
  if (plan_.separable) {
    all.coded.codes = static_cast<std::uint16_t*>(all.memory.get());
    all.coded.steps = reinterpret_cast<float*>(all.coded.codes + views * layout_.size());
  } else {
    all.factors = static_cast<float*>(all.memory.get());
  }
  const Stream stream = workspace_.device().stream();
  for (const Range pass : parts_of(slots, most_pass_views)) {
    const AttenuationArguments arguments{
        rays_, mu_.data(), layout_, order, static_cast<int>(pass.begin), static_cast<int>(pass.size())};
    const Index column = (pass.begin - slots.begin) * layout_.voxels;
    if (plan_.separable) {
      compute_codes(arguments, highest_mu_.get(), {all.coded.codes + column * layout_.pitch, all.coded.steps + column},
                    stream);
    } else {
      compute_factors(arguments, all.factors + column * layout_.pitch, stream);
    }
  }
  return all;
}

}  // namespace osem::cuda
