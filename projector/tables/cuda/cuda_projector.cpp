#include "projector/tables/cuda/cuda_projector.hpp"

#include <algorithm>

#include "data/support/error.hpp"
#include "projector/tables/cuda/subset_projector.hpp"

namespace osem::cuda {
namespace {

class CudaOperator final : public Operator {
 public:
  CudaOperator(const CudaPlan& system, CudaWorkspace& workspace, const Layout& image, const ScanForm& form,
               const ScanSpans& scan)
      : Operator(workspace, image, {form}, system.subsets.count()),
        system_(system),
        pitch_(static_cast<int>(image.pitch())),
        projector_(system, workspace, image, scan.attenuation) {
    if (!scan.slice_normalization.empty()) {
      slice_normalization_.emplace(workspace, form.layout, scan.slice_normalization);
    }
  }

  void forward(Index subset, const Array& x, std::span<Array> y) override {
    DeviceScan scan = factors();
    scan.projections = y.front().data();
    projector_.forward(subset, x.data(), pitch_, BinStep::project, scan, Columns::all);
  }

  void back(Index subset, std::span<const Array> y, Array& x) override {
    DeviceScan scan = factors();
    scan.measured = y.front().data();
    projector_.prepare(subset, pitch_, BinStep::weigh, scan);
    add_back(subset, x, Columns::all);
  }

  void correct(Index subset, const Array& x, std::span<const Measured> y, Array& correction) override {
    divide_counts(subset, x, y.front());
    add_back(subset, correction, Columns::wanted);
  }

  void update(Index subset, Array& x, std::span<const Measured> y) override {
    const ImageSink sink{
        .image = x.data(), .inverse_sensitivity = sensitivities().inverse[subset].data(), .per_slice = per_slice()};
    const std::shared_ptr<void> spare = workspace().take(image().size() * Index{sizeof(float)});
    divide_counts(subset, x, y.front());
    projector_.back(subset, pitch_, sink, static_cast<float*>(spare.get()), Columns::wanted);
  }

  void restrict_to(std::span<const std::uint8_t> columns) override { projector_.restrict_to(columns); }

  /// Back-projects the efficiencies: of every slice if they differ, else of one.
  Array sensitivity(Index subset) override {
    Array sums(workspace(), per_slice() ? image() : image().with_slices(1));
    const auto pitch = static_cast<int>(sums.layout().pitch());
    projector_.prepare(subset, pitch, BinStep::efficiency, factors());
    projector_.back(subset, pitch, {sums.data()}, sums.data(), Columns::all);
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

  [[nodiscard]] DeviceScan factors() const {
    return {.normalization = system_.normalization.data(),
            .slice_normalization = slice_normalization_ ? slice_normalization_->data() : nullptr,
            .bins = static_cast<int>(system_.shape.bins),
            .pitch = pitch_};
  }

  /// Leaves the ratios for the next back projection.
  void divide_counts(Index subset, const Array& x, const Measured& y) {
    DeviceScan scan = factors();
    scan.measured = y.counts.data();
    scan.additive = y.additive ? y.additive->data() : nullptr;
    projector_.forward(subset, x.data(), pitch_, BinStep::ratio, scan, Columns::wanted);
  }

  void add_back(Index subset, Array& x, Columns columns) {
    projector_.back(subset, pitch_, {.image = x.data(), .carried = x.data()}, x.data(), columns);
  }

  const CudaPlan& system_;
  int pitch_;
  SubsetProjector projector_;
  std::optional<Array> slice_normalization_;
};

class CudaProjector final : public Projector {
 public:
  CudaProjector(const Tables& tables, const Subsets& subsets, const ProjectorOptions& options)
      : Projector(tables, subsets), system_(factorize(tables, options.path), subsets, options) {
    // With a prior, and a bootstrap of two scatter windows.
    const TableShape& shape = tables.shape();
    const Index floats = (subsets.count() + 2 * system_.strategy.pass_views() + 7) * shape.voxels() +
                         11 * shape.views * shape.bins + SubsetProjector::floats_per_slice(system_);
    fitting_slices_ = system_.device.free_bytes() / (floats * Index{sizeof(float)});
  }

  [[nodiscard]] std::string description() const override { return text("cuda (", system_.description(), ")"); }

  [[nodiscard]] Index batch_slices(Index slices) const override {
    const Index step = system_.pitch_step();
    const Index fitting = std::max(step, fitting_slices_ / step * step);
    // A stack that needs several batches anyway takes the size that one warp of back projection holds.
    const Index most = slices <= most_batch_slices ? most_batch_slices : most_back_slices;
    return even_batch(slices, std::min(fitting, most), step);
  }

  [[nodiscard]] OperatorBytes operator_bytes(Index slices, ScanFactors factors) const override {
    const Index lane = Index{sizeof(float)} * round_up(slices, packing().step);
    const Index image = lane * system_.shape.voxels();
    const Index scan = lane * system_.shape.views * system_.shape.bins;
    const Index view = factors.attenuation ? Attenuation::view_bytes(system_, lane / Index{sizeof(float)}) : 0;
    const Index all_views = system_.shape.views * view;
    const bool keeps = all_views <= system_.attenuation_cache_bytes.value_or(all_views);
    const bool has_columns = factors.attenuation || system_.shape.axial_taps > 0;
    const Index view_image = has_columns && !system_.separable ? image : 0;
    return {.kept = lane * SubsetProjector::floats_per_slice(system_) + (factors.slice_normalization ? scan : 0) +
                    (keeps ? all_views : 0) + (factors.attenuation ? image + image / slices : 0) +
                    (system_.separable ? system_.separable->restriction_bytes() : 0),
            .borrowed = image + system_.strategy.pass_views() * (view_image + (keeps ? 0 : view)),
            .image = image,
            .scan = scan,
            .is_on_gpu = true,
            .shares_sensitivity = !has_columns && !factors.slice_normalization};
  }

  [[nodiscard]] Index peak_device_bytes() const override { return system_.device.peak_bytes(); }

  [[nodiscard]] std::shared_ptr<Workspace> make_workspace() const override {
    return std::make_shared<CudaWorkspace>(system_.device);
  }

  [[nodiscard]] std::unique_ptr<Operator> make_operator(Workspace& workspace, Index slices,
                                                        const ScanSpans& scan) const override {
    return std::make_unique<CudaOperator>(system_, dynamic_cast<CudaWorkspace&>(workspace),
                                          Layout(image_shape(slices), packing()),
                                          scan_form(Layout(scan_shape(slices), packing())), scan);
  }

 private:
  [[nodiscard]] Packing packing() const { return {.step = system_.pitch_step()}; }

  CudaPlan system_;
  Index fitting_slices_ = 0;
};

}  // namespace
}  // namespace osem::cuda

namespace osem {

std::unique_ptr<Projector> make_cuda_projector(const Tables& tables, const Subsets& subsets,
                                               const ProjectorOptions& options) {
  return std::make_unique<cuda::CudaProjector>(tables, subsets, options);
}

std::shared_ptr<Workspace> make_cuda_workspace(int device) {
  const auto own = std::make_shared<cuda::Device>(device);
  return {new cuda::CudaWorkspace(*own), [own](const Workspace* workspace) { delete workspace; }};
}

}  // namespace osem
