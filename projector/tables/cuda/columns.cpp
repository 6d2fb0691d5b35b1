#include "projector/tables/cuda/columns.hpp"

namespace osem::cuda {

Columns::Columns(const System& system, ImageLayout layout) : system_(system), layout_(layout) {
  allocate_view_images();
}

void Columns::allocate_view_images() {
  if (is_active() && view_images_.empty()) {
    view_images_ = {system_.device, system_.strategy.pass_views() * layout_.size()};
  }
}

void Columns::write_attenuation(const AttenuationSlices& attenuation, const float* mu) {
  mu_ = mu;
  if (mu == nullptr) {
    factors_ = {};
    return;
  }
  allocate_view_images();
  const Device& device = system_.device;
  const Index views = system_.shape.views;
  const RayPlan plan(attenuation);
  if (factors_.empty()) {
    steps_ = {device, std::ssize(plan.steps())};
    depths_ = {device, std::ssize(plan.depths())};
    crossings_ = {device, std::ssize(plan.crossings())};
    layer_starts_ = {device, std::ssize(plan.layer_starts())};
    const Index cache_bytes = system_.attenuation_cache_bytes.value_or(device.free_bytes() / 2);
    keeps_factors_ = views * layout_.size() <= cache_bytes / Index{sizeof(float)};
    factors_ = {device, (keeps_factors_ ? views : system_.strategy.pass_views()) * layout_.size()};
  }
  steps_.write(plan.steps());
  depths_.write(plan.depths());
  crossings_.write(plan.crossings());
  layer_starts_.write(plan.layer_starts());
  rays_ = plan.rays();
  rays_.steps = steps_.data();
  rays_.depths = depths_.data();
  rays_.crossings = crossings_.data();
  rays_.layer_starts = layer_starts_.data();

  for (Index first = 0; keeps_factors_ && first < views; first += system_.strategy.pass_views()) {
    attenuate({first, std::min(views, first + system_.strategy.pass_views())}, nullptr,
              factors_.data() + first * layout_.size());
  }
}

void Columns::attenuate(Range slots, const std::int32_t* order, float* factors) const {
  compute_attenuation({.rays = rays_,
                       .tiles = TileGrid(system_.shape, tile_places),
                       .order = order,
                       .first_slot = static_cast<int>(slots.begin),
                       .mu = mu_,
                       .factors = factors,
                       .pitch = layout_.pitch},
                      slots.size(), system_.strategy.lanes(), system_.device.stream());
}

ColumnArguments Columns::prepare(Range pass, DeviceArray<float> DeviceAxial::*weights) const {
  if (mu_ != nullptr && !keeps_factors_) {
    attenuate(pass, system_.order.data(), factors_.data());
  }
  ColumnArguments arguments{.layout = layout_,
                            .order = system_.order.data() + pass.begin,
                            .views = static_cast<int>(pass.size()),
                            .view_images = view_images_.data(),
                            .factors = factors_.data(),
                            .factors_by_view = keeps_factors_};
  if (const auto& axial = system_.axial) {
    arguments.rows = axial->rows.data();
    arguments.weights = (*axial.*weights).data();
    arguments.reaches = axial->reaches.data();
    arguments.centre = axial->centre;
  }
  return arguments;
}

void Columns::spread(Range pass, const float* image) const {
  spread_columns(prepare(pass, &DeviceAxial::spread), image, system_.strategy.lanes(), system_.device.stream());
}

void Columns::gather(Range pass, const ImageSink& sink) const {
  gather_columns(prepare(pass, &DeviceAxial::gather), sink, system_.strategy.lanes(), system_.device.stream());
}

}  // namespace osem::cuda
