#include "projector/tables/cuda/subset_projector.hpp"

namespace osem::cuda {
namespace {

Index sinogram_rows(const CudaPlan& system) {
  return 4 * sinogram_quads(system.shape.bins) + (system.separable ? system.separable->overread_bins() : 0);
}

/// The floats, for each unit of pitch, of each of a SubsetProjector's arrays.
struct ScratchSizes {
  explicit ScratchSizes(const CudaPlan& system)
      : window_sums((system.separable ? system.separable->sum_rows() : system.last().forward.sum_rows()) *
                    system.strategy.pass_views()),
        histograms(system.basis ? system.first->forward.sum_rows() * system.strategy.pass_views() : 0),
        sinograms(sinogram_rows(system) * system.subsets.largest()) {}

  Index window_sums;
  Index histograms;
  Index sinograms;
};

}  // namespace

SubsetProjector::SubsetProjector(const CudaPlan& system, CudaWorkspace& workspace, const Layout& layout,
                                 const AttenuationSlices& attenuation)
    : system_(system), workspace_(workspace), layout_(flat(layout)) {
  if (attenuation.map != nullptr) {
    attenuation_.emplace(system, workspace, layout, attenuation);
  }
  const auto zeros = [&](Index count) {
    const std::shared_ptr<void> memory = workspace.take(count * Index{sizeof(float)});
    workspace.zero(memory.get(), count * Index{sizeof(float)});
    return std::static_pointer_cast<float>(memory);
  };
  const ScratchSizes sizes(system);
  const Index pitch = layout.pitch();
  window_sums_ = zeros(sizes.window_sums * pitch);
  histograms_ = zeros(sizes.histograms * pitch);
  sinograms_ = zeros(sizes.sinograms * pitch + 4 * most_quads_overread(system.strategy.pass_views() * pitch));
}

Index SubsetProjector::floats_per_slice(const CudaPlan& system) {
  const ScratchSizes sizes(system);
  return sizes.window_sums + sizes.histograms + sizes.sinograms;
}

template <class Visit>
void SubsetProjector::for_each_pass(Index subset, int pitch, Visit visit) const {
  const Range slots = system_.subsets.slots(subset);
  const Index view_floats = sinogram_rows(system_) * pitch;
  const bool split = !system_.separable && system_.last().back.uses_tensor_cores();
  for (Index begin = slots.begin; begin < slots.end; begin += system_.strategy.pass_views()) {
    const Range pass{begin, std::min(slots.end, begin + system_.strategy.pass_views())};
    float* values = sinograms_.get() + (begin - slots.begin) * view_floats;
    // The basis takes the views as more slices, so they must be side by side.
    const Index row = split ? step_quads * pitch : pitch;
    visit(pass, system_.basis ? Sinograms{values, row, pass.size() * row, split}
                              : Sinograms{values, split ? view_floats / 4 : view_floats, row, split});
  }
}

BinArguments SubsetProjector::bin_arguments(Range pass, const Sinograms& sinograms, int pitch, BinStep step,
                                            const DeviceScan& scan) const {
  return {.step = step,
          .windows{},
          .rays{},
          .scan = scan,
          .sinograms = sinograms,
          .order = system_.order.data() + pass.begin,
          .views = static_cast<int>(pass.size()),
          .pitch = pitch};
}

void SubsetProjector::restrict_to(std::span<const std::uint8_t> columns) {
  restriction_.reset();
  if (system_.separable && !columns.empty()) {
    restriction_ = system_.separable->restrict_to(columns, workspace_, workspace_.device().stream());
  }
}

SeparablePass SubsetProjector::separable_pass(Range pass, const Attenuation::Values& attenuation,
                                              Columns columns) const {
  return {pass, layout_, attenuation.coded, attenuation.order,
          restriction_ && columns == Columns::wanted ? &*restriction_ : nullptr};
}

ColumnArguments SubsetProjector::column_arguments(Range pass, const Attenuation::Values& attenuation,
                                                  DeviceArray<float> DeviceAxial::*weights,
                                                  std::shared_ptr<void>& view_images) const {
  view_images = workspace_.take(system_.strategy.pass_views() * layout_.size() * Index{sizeof(float)});
  ColumnArguments arguments{.layout = layout_,
                            .order = system_.order.data() + pass.begin,
                            .views = static_cast<int>(pass.size()),
                            .view_images = static_cast<float*>(view_images.get()),
                            .factors = attenuation.factors,
                            .factors_by_view = attenuation.order != nullptr};
  if (const auto& axial = system_.axial) {
    arguments.rows = axial->rows.data();
    arguments.weights = (*axial.*weights).data();
    arguments.reaches = axial->reaches.data();
    arguments.centre = axial->centre;
  }
  return arguments;
}

void SubsetProjector::forward(Index subset, const float* image, int pitch, BinStep step, const DeviceScan& scan,
                              Columns columns) const {
  const Stream stream = workspace_.device().stream();
  for_each_pass(subset, pitch, [&](Range pass, const Sinograms& sinograms) {
    BinArguments bins = bin_arguments(pass, sinograms, pitch, step, scan);
    const Attenuation::Values factors = attenuation(pass);
    const auto project = [&](float* sums) {
      if (!has_columns()) {
        return system_.first->forward.run(pass, image, Views::together, pitch, sums, stream);
      }
      std::shared_ptr<void> room;
      const ColumnArguments arguments = column_arguments(pass, factors, &DeviceAxial::spread, room);
      spread_columns(arguments, image, system_.strategy.lanes(), stream);
      return system_.first->forward.run(pass, arguments.view_images, Views::apart, pitch, sums, stream);
    };
    if (system_.separable) {
      bins.rays = system_.separable->forward(separable_pass(pass, factors, columns), image, window_sums_.get(), stream);
    } else if (system_.basis) {
      project(histograms_.get());
      bins.windows = system_.basis->forward.run({0, 1}, histograms_.get(), Views::together, bins.views * pitch,
                                                window_sums_.get(), stream);
    } else {
      bins.windows = project(window_sums_.get());
    }
    process_bins(bins, system_.strategy.lanes(), stream);
  });
}

void SubsetProjector::prepare(Index subset, int pitch, BinStep step, const DeviceScan& scan) const {
  // The kernel before this one may be the one that writes its values: see DeviceScan.
  const Stream stream{.handle = workspace_.device().stream().handle, .overlaps_launches = false};
  for_each_pass(subset, pitch, [&](Range pass, const Sinograms& sinograms) {
    process_bins(bin_arguments(pass, sinograms, pitch, step, scan), system_.strategy.lanes(), stream);
  });
}

void SubsetProjector::back(Index subset, int pitch, const ImageSink& sink, float* spare, Columns columns) const {
  const Stream stream = workspace_.device().stream();
  const Range slots = system_.subsets.slots(subset);
  for_each_pass(subset, pitch, [&](Range pass, Sinograms sinograms) {
    if (system_.basis) {
      const int width = static_cast<int>(pass.size()) * pitch;
      system_.basis->back.run({0, 1}, sinograms, width, {histograms_.get()}, Views::together, stream);
      sinograms = {histograms_.get(), pitch, width, false};
    }
    ImageSink pass_sink = pass.end == slots.end ? sink : ImageSink{spare};
    pass_sink.carried = pass.begin == slots.begin ? sink.carried : spare;
    const Attenuation::Values factors = attenuation(pass);
    if (system_.separable) {
      system_.separable->back(separable_pass(pass, factors, columns), sinograms, pass_sink, stream);
    } else if (has_columns()) {
      std::shared_ptr<void> room;
      const ColumnArguments arguments = column_arguments(pass, factors, &DeviceAxial::gather, room);
      system_.first->back.run(pass, sinograms, pitch, {arguments.view_images}, Views::apart, stream);
      gather_columns(arguments, pass_sink, system_.strategy.lanes(), stream);
    } else {
      system_.first->back.run(pass, sinograms, pitch, pass_sink, Views::together, stream);
    }
  });
}

}  // namespace osem::cuda
