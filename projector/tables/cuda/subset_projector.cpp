#include "projector/tables/cuda/subset_projector.hpp"

namespace osem::cuda {
namespace {

/// The floats, for each unit of pitch, of each of a SubsetProjector's arrays.
struct ScratchSizes {
  explicit ScratchSizes(const CudaPlan& system)
      : window_sums(system.last().forward.sum_rows() * system.strategy.pass_views()),
        histograms(system.basis ? system.first.forward.sum_rows() * system.strategy.pass_views() : 0),
        sinograms(4 * sinogram_quads(system.shape.bins) * system.subsets.largest()) {}

  Index window_sums;
  Index histograms;
  Index sinograms;
};

}  // namespace

SubsetProjector::SubsetProjector(const CudaPlan& system, CudaWorkspace& workspace, const Layout& layout,
                                 const AttenuationSlices& attenuation)
    : system_(system), device_(workspace.device()), columns_(system, workspace, layout, attenuation) {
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
  const Index view_floats = 4 * sinogram_quads(system_.shape.bins) * pitch;
  const bool split = system_.last().back.uses_tensor_cores();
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
          .forward = {},
          .scan = scan,
          .sinograms = sinograms,
          .order = system_.order.data() + pass.begin,
          .views = static_cast<int>(pass.size()),
          .pitch = pitch};
}

void SubsetProjector::forward(Index subset, const float* image, int pitch, BinStep step, const DeviceScan& scan) const {
  const Stream stream = device_.stream();
  for_each_pass(subset, pitch, [&](Range pass, const Sinograms& sinograms) {
    BinArguments bins = bin_arguments(pass, sinograms, pitch, step, scan);
    const auto project = [&](float* sums) {
      if (!columns_.is_active()) {
        return system_.first.forward.run(pass, image, Views::together, pitch, sums, stream);
      }
      const std::shared_ptr<float> view_images = columns_.take_view_images();
      columns_.spread(pass, image, view_images.get());
      return system_.first.forward.run(pass, view_images.get(), Views::apart, pitch, sums, stream);
    };
    if (system_.basis) {
      project(histograms_.get());
      bins.forward = system_.basis->forward.run({0, 1}, histograms_.get(), Views::together, bins.views * pitch,
                                                window_sums_.get(), stream);
    } else {
      bins.forward = project(window_sums_.get());
    }
    process_bins(bins, system_.strategy.lanes(), stream);
  });
}

void SubsetProjector::prepare(Index subset, int pitch, BinStep step, const DeviceScan& scan) const {
  // The kernel before this one may be the one that writes its values: see DeviceScan.
  const Stream stream{.handle = device_.stream().handle, .overlaps_launches = false};
  for_each_pass(subset, pitch, [&](Range pass, const Sinograms& sinograms) {
    process_bins(bin_arguments(pass, sinograms, pitch, step, scan), system_.strategy.lanes(), stream);
  });
}

void SubsetProjector::back(Index subset, int pitch, const ImageSink& sink, float* spare) const {
  const Stream stream = device_.stream();
  const Range slots = system_.subsets.slots(subset);
  for_each_pass(subset, pitch, [&](Range pass, Sinograms sinograms) {
    if (system_.basis) {
      const int columns = static_cast<int>(pass.size()) * pitch;
      system_.basis->back.run({0, 1}, sinograms, columns, {histograms_.get()}, Views::together, stream);
      sinograms = {histograms_.get(), pitch, columns, false};
    }
    ImageSink pass_sink = pass.end == slots.end ? sink : ImageSink{spare};
    pass_sink.carried = pass.begin == slots.begin ? sink.carried : spare;
    if (columns_.is_active()) {
      const std::shared_ptr<float> view_images = columns_.take_view_images();
      system_.first.back.run(pass, sinograms, pitch, {view_images.get()}, Views::apart, stream);
      columns_.gather(pass, view_images.get(), pass_sink);
    } else {
      system_.first.back.run(pass, sinograms, pitch, pass_sink, Views::together, stream);
    }
  });
}

}  // namespace osem::cuda
