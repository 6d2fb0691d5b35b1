#include "projector/tables/cuda/cuda_workspace.hpp"

#include "projector/gpu_arrays.hpp"
#include "projector/tables/cuda/device_resampler.hpp"
#include "projector/tables/cuda/penalty_steps.hpp"
#include "projector/tables/cuda/subset_projector.hpp"

namespace osem::cuda {
namespace {

class CudaWorkspace final : public Workspace, public GpuWorkspace {
 public:
  CudaWorkspace(const System& system, Index slices)
      : system_(system),
        device_(system.device),
        layout_{static_cast<int>(system.shape.voxels()), static_cast<int>(slices),
                static_cast<int>(round_up(slices, system.strategy.pitch_step()))},
        scan_layout_{static_cast<int>(system.shape.views * system.shape.bins), layout_.slices, layout_.pitch},
        projector_(system, layout_),
        image_(device_, layout_.size()),
        spare_(device_, std::max(layout_.size(), scan_layout_.size())) {}

  void fill_image(float value) override { fill(image_.data(), layout_.size(), value, device_.stream()); }

  void write_image(std::span<const float> image) override { upload(image, layout_, image_); }
  void read_image(std::span<float> image) override { download(image_.data(), layout_, image); }

  void write_scan(const ScanSpans& scan) override {
    upload(scan.counts, scan_layout_, counts_);
    upload(scan.additive, scan_layout_, additive_);
    write_corrections(scan.slice_normalization, scan.attenuation);
    if (!has_sensitivity_) {
      compute_sensitivity();
    }
  }

  void write_corrections(std::span<const float> slice_normalization, const AttenuationSlices& attenuation) override {
    has_sensitivity_ = has_sensitivity_ && !is_corrected();
    upload(slice_normalization, scan_layout_, slice_normalization_);
    upload_mu(attenuation);
    projector_.columns().write_attenuation(attenuation, mu_.data());
    has_sensitivity_ = has_sensitivity_ && !is_corrected();
  }

  std::span<const float> total_sensitivity() override { return total_sensitivity_; }

  void forward(std::span<float> projections) override {
    project_image();
    download(projections_.data(), scan_layout_, projections);
  }

  void back(std::span<const float> projections) override {
    upload(projections, scan_layout_, projections_);
    back_project();
  }

  void forward_on_gpu(const float* image, float* projections, GpuStream stream) override {
    const Stream own = follow(stream);
    interleave(image, image_.data(), layout_, own);
    project_image();
    deinterleave(projections_.data(), projections, scan_layout_, own);
    order_streams(own.handle, static_cast<cudaStream_t>(stream));
  }

  void back_on_gpu(const float* projections, float* image, GpuStream stream) override {
    allocate_projections();
    const Stream own = follow(stream);
    interleave(projections, projections_.data(), scan_layout_, own);
    back_project();
    deinterleave(image_.data(), image, layout_, own);
    order_streams(own.handle, static_cast<cudaStream_t>(stream));
  }

  void forward_ratio(Index subset) override {
    projector_.forward(subset, image_.data(), layout_.pitch, BinStep::ratio, scan(counts_.data(), additive_.data()));
  }

  void back_update(Index subset) override {
    const ImageSink update{.image = image_.data(),
                           .inverse_sensitivity = inverse_sensitivity_.data() + subset * sensitivity_size_,
                           .per_slice = per_slice()};
    projector_.back(subset, layout_.pitch, update, spare_.data());
  }

  void write_support(std::span<const float> mean_sensitivity) override {
    if (padded_.empty()) {
      held_ = {device_, Index{layout_.slices}};
      padded_ = {device_, padded_grid().size()};
    }
    held_.zero();
    fill(padded_.data(), padded_grid().size(), no_voxel, device_.stream());
    upload(mean_sensitivity, layout_, mean_sensitivity_);
  }

  void back_penalised(Index subset, const Penalty& penalty) override {
    projector_.back(subset, layout_.pitch, {spare_.data()}, spare_.data());
    update_penalised({.grid = padded_grid(),
                      .pitch = layout_.pitch,
                      .image = image_.data(),
                      .correction = spare_.data(),
                      .inverse_sensitivity = inverse_sensitivity_.data() + subset * sensitivity_size_,
                      .per_slice = per_slice(),
                      .mean_sensitivity = mean_sensitivity_.data(),
                      .padded = padded_.data(),
                      .held = held_.data()},
                     penalty, device_.stream());
  }

  std::vector<std::int32_t> held_slices() override {
    std::vector<std::int32_t> held(layout_.slices);
    held_.read(held);
    return held;
  }

  void write_resampling(const Resampling& source) override {
    resampler_.emplace(device_, source);
    if (resampler_->draws_additive() && additive_.empty()) {
      additive_ = {device_, scan_layout_.size()};
    }
  }

  void draw(std::uint32_t replicate) override {
    resampler_->counts(replicate, spare_.data());
    interleave(spare_.data(), counts_.data(), scan_layout_, device_.stream());
    if (resampler_->draws_additive()) {
      resampler_->additive(replicate, spare_.data());
      interleave(spare_.data(), additive_.data(), scan_layout_, device_.stream());
    }
    device_.wait();  // See DeviceScan.
  }

  void wait() override { device_.wait(); }

 private:
  [[nodiscard]] bool is_corrected() const { return !slice_normalization_.empty() || !mu_.empty(); }
  /// Whether the slices' matrices differ.
  [[nodiscard]] bool per_slice() const { return is_corrected() || system_.axial; }

  [[nodiscard]] PaddedGrid padded_grid() const {
    return {static_cast<int>(system_.shape.ny), static_cast<int>(system_.shape.nx), layout_.slices};
  }

  [[nodiscard]] DeviceScan scan(const float* measured = nullptr, const float* additive = nullptr) const {
    return {system_.normalization.data(), slice_normalization_.data(),          measured,     additive,
            projections_.data(),          static_cast<int>(system_.shape.bins), layout_.pitch};
  }

  /// Makes the device's stream wait for the caller's, and returns it for kernels that overlap no earlier work.
  [[nodiscard]] Stream follow(GpuStream callers) const {
    const Stream own{.handle = device_.stream().handle, .overlaps_launches = false};
    order_streams(static_cast<cudaStream_t>(callers), own.handle);
    return own;
  }

  void allocate_projections() {
    if (projections_.empty()) {
      projections_ = {device_, scan_layout_.size()};
    }
  }

  /// From image_ to projections_.
  void project_image() {
    allocate_projections();
    projections_.zero();
    for (Index subset = 0; subset < system_.subsets.count(); ++subset) {
      projector_.forward(subset, image_.data(), layout_.pitch, BinStep::project, scan());
    }
  }

  /// From projections_ to image_.
  void back_project() {
    // This starts only when projections_ is finished, which the next kernel relies on: see DeviceScan.
    fill(image_.data(), layout_.size(), 0, {.handle = device_.stream().handle, .overlaps_launches = false});
    for (Index subset = 0; subset < system_.subsets.count(); ++subset) {
      projector_.prepare(subset, layout_.pitch, BinStep::weigh, scan(projections_.data()));
      projector_.back(subset, layout_.pitch, {.image = image_.data(), .carried = image_.data()}, image_.data());
    }
  }

  /// No values leave no array.
  void upload(std::span<const float> values, ImageLayout layout, DeviceArray<float>& array) {
    if (values.empty()) {
      array = {};
      return;
    }
    if (array.empty()) {
      array = {device_, layout.size()};
    }
    copy_in(values, layout, array.data());
  }

  void upload_mu(const AttenuationSlices& attenuation) {
    const Index layers = attenuation.map != nullptr ? attenuation.map->layers() : 0;
    if (layers != mu_layers_) {
      mu_layers_ = 0;
      mu_ = {};
      mu_ = {device_, layers * layout_.size()};
      mu_layers_ = layers;
    }
    for (Index layer = 0; layer < layers; ++layer) {
      copy_in(attenuation.mu_per_cm(layer), layout_, mu_.data() + layer * layout_.size());
    }
  }

  void copy_in(std::span<const float> values, ImageLayout layout, float* array) {
    spare_.write(values);
    interleave(spare_.data(), array, layout, device_.stream());
    device_.wait();
  }

  void download(const float* array, ImageLayout layout, std::span<float> values) {
    deinterleave(array, spare_.data(), layout, device_.stream());
    spare_.read(values);
  }

  /// Back-projects the efficiencies: of every slice if they differ, else of one.
  void compute_sensitivity() {
    const Stream stream = device_.stream();
    const ImageLayout kept = per_slice() ? ImageLayout{layout_.voxels, layout_.pitch, layout_.pitch}
                                         : ImageLayout{layout_.voxels, 1, system_.strategy.pitch_step()};
    const Index subsets = system_.subsets.count();
    if (const Index size = Index{kept.voxels} * kept.slices; size != sensitivity_size_) {
      sensitivity_size_ = 0;
      inverse_sensitivity_ = {};
      inverse_sensitivity_ = {device_, (subsets + 1) * size};
      sensitivity_size_ = size;
    }
    float* const total = inverse_sensitivity_.data() + subsets * sensitivity_size_;
    fill(total, sensitivity_size_, 0, stream);
    for (Index subset = 0; subset < subsets; ++subset) {
      projector_.prepare(subset, kept.pitch, BinStep::efficiency, scan());
      projector_.back(subset, kept.pitch, {spare_.data()}, spare_.data());
      record_sensitivity(spare_.data(), kept, inverse_sensitivity_.data() + subset * sensitivity_size_, total, stream);
    }

    const ImageLayout total_layout = per_slice() ? layout_ : ImageLayout{layout_.voxels, 1, 1};
    total_sensitivity_.resize(Index{total_layout.voxels} * total_layout.slices);
    download(total, total_layout, total_sensitivity_);
    has_sensitivity_ = true;
  }

  const System& system_;
  const Device& device_;
  ImageLayout layout_;
  ImageLayout scan_layout_;
  SubsetProjector projector_;
  DeviceArray<float> image_;
  DeviceArray<float> spare_;  ///< An array in transit, or back projection's sums between passes.
  DeviceArray<float> counts_;
  DeviceArray<float> additive_;
  DeviceArray<float> slice_normalization_;
  DeviceArray<float> mu_;  ///< [layer][voxel][pitch]
  Index mu_layers_ = 0;
  DeviceArray<float> projections_;
  /// [subset][voxel], with a pitch only if the slices differ. The total sensitivity follows the last subset.
  DeviceArray<float> inverse_sensitivity_;
  Index sensitivity_size_ = 0;
  bool has_sensitivity_ = false;
  Buffer<float> total_sensitivity_;
  DeviceArray<float> mean_sensitivity_;
  DeviceArray<float> padded_;  ///< See PaddedGrid.
  DeviceArray<std::int32_t> held_;
  std::optional<DeviceResampler> resampler_;
};

}  // namespace

std::unique_ptr<Workspace> make_workspace(const System& system, Index slices) {
  return std::make_unique<CudaWorkspace>(system, slices);
}

Index workspace_bytes_per_slice(const System& system) {
  // Two of the images are a prior's and one a second photopeak's; six of the scans are a bootstrap's, with TEW.
  const Index images = (system.subsets.count() + 2 * system.strategy.pass_views() + 7) * system.shape.voxels();
  const Index scans = 11 * system.shape.views * system.shape.bins;
  return Index{sizeof(float)} * (images + scans + SubsetProjector::floats_per_slice(system));
}

Footprint workspace_bytes(const System& system, Index slices, ScanParts parts) {
  const Index lane_bytes = Index{sizeof(float)} * round_up(slices, system.strategy.pitch_step());
  const Index voxels = system.shape.voxels();
  const Index bins = system.shape.views * system.shape.bins;
  const bool has_columns = parts.attenuation || system.axial;
  const bool per_slice = has_columns || parts.slice_normalization;
  const Index images =
      1 + (per_slice ? system.subsets.count() + 1 : 0) + (has_columns ? system.strategy.pass_views() : 0) +
      (parts.attenuation ? parts.mu_layers + system.strategy.pass_views() : 0) + (parts.penalty ? 1 : 0);
  // The counts, and the projections for a likelihood.
  const Index scans = 2 + (parts.additive || parts.scatter_windows > 0 ? 1 : 0) + (parts.slice_normalization ? 1 : 0);
  const Index floats =
      images * voxels + scans * bins + std::max(voxels, bins) + SubsetProjector::floats_per_slice(system);
  const Index factors = parts.attenuation ? lane_bytes * system.shape.views * voxels : 0;
  const Index shared_sensitivity = Index{sizeof(float)} * (system.subsets.count() + 1) * voxels;
  const Index padded = (system.shape.ny + 2) * (system.shape.nx + 2) * (slices + 2);
  const Index penalty = parts.penalty ? Index{sizeof(float)} * (padded + slices) : 0;
  return {.host = (per_slice ? lane_bytes : Index{sizeof(float)}) * voxels,
          .device = lane_bytes * floats + shared_sensitivity + penalty +
                    DeviceResampler::bytes(system.shape, slices, parts) +
                    (factors <= system.attenuation_cache_bytes.value_or(factors) ? factors : 0)};
}

}  // namespace osem::cuda
