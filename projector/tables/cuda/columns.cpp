#include "projector/tables/cuda/columns.hpp"

#include "data/slices.hpp"

namespace osem::cuda {

Columns::Columns(const CudaPlan& system, CudaWorkspace& workspace, const Layout& layout,
                 const AttenuationSlices& attenuation)
    : system_(system), workspace_(workspace), layout_(flat(layout)) {
  if (attenuation.map == nullptr) {
    return;
  }
  mu_.emplace(workspace, layout, attenuation.mu_per_cm());
  const RayPlan plan(attenuation);
  rays_ = plan.rays();
  rays_.steps = (steps_ = workspace.take_copy(plan.steps())).get();
  rays_.depths = (depths_ = workspace.take_copy(plan.depths())).get();
  rays_.crossings = (crossings_ = workspace.take_copy(plan.crossings())).get();

  const Index views = system.shape.views;
  const Index bytes = views * layout_.size() * Index{sizeof(float)};
  const std::optional<Index>& limit = system.attenuation_cache_bytes;
  if (limit ? bytes <= *limit : workspace.has_idle(bytes) || bytes <= workspace.device().free_bytes() / 2) {
    factors_ = std::static_pointer_cast<float>(workspace.take(bytes));
    for (const Range pass : parts_of({0, views}, system.strategy.pass_views())) {
      attenuate(pass, nullptr, factors_.get() + pass.begin * layout_.size());
    }
  }
}

std::shared_ptr<float> Columns::take_view_images() const {
  return std::static_pointer_cast<float>(
      workspace_.take(system_.strategy.pass_views() * layout_.size() * Index{sizeof(float)}));
}

void Columns::attenuate(Range slots, const std::int32_t* order, float* factors) const {
  compute_attenuation({.rays = rays_,
                       .tiles = TileGrid(system_.shape.ny, system_.shape.nx, tile_places),
                       .order = order,
                       .first_slot = static_cast<int>(slots.begin),
                       .mu = mu_ ? mu_->data() : nullptr,
                       .factors = factors,
                       .pitch = layout_.pitch},
                      slots.size(), system_.strategy.lanes(), workspace_.device().stream());
}

template <class Launch>
void Columns::with_arguments(Range pass, float* view_images, DeviceArray<float> DeviceAxial::*weights,
                             Launch launch) const {
  std::shared_ptr<float> factors = factors_;
  if (mu_ && !factors) {
    factors = take_view_images();
    attenuate(pass, system_.order.data(), factors.get());
  }
  ColumnArguments arguments{.layout = layout_,
                            .order = system_.order.data() + pass.begin,
                            .views = static_cast<int>(pass.size()),
                            .view_images = view_images,
                            .factors = factors.get(),
                            .factors_by_view = factors_ != nullptr};
  if (const auto& axial = system_.axial) {
    arguments.rows = axial->rows.data();
    arguments.weights = (*axial.*weights).data();
    arguments.reaches = axial->reaches.data();
    arguments.centre = axial->centre;
  }
  launch(arguments);
}

void Columns::spread(Range pass, const float* image, float* view_images) const {
  with_arguments(pass, view_images, &DeviceAxial::spread, [&](const ColumnArguments& arguments) {
    spread_columns(arguments, image, system_.strategy.lanes(), workspace_.device().stream());
  });
}

void Columns::gather(Range pass, float* view_images, const ImageSink& sink) const {
  with_arguments(pass, view_images, &DeviceAxial::gather, [&](const ColumnArguments& arguments) {
    gather_columns(arguments, sink, system_.strategy.lanes(), workspace_.device().stream());
  });
}

}  // namespace osem::cuda
