#include "projector/tables/cuda/device_matrix.hpp"

namespace osem::cuda {

ForwardMatrix::ForwardMatrix(const Device& device, const BandedMatrix& matrix, std::span<const std::int32_t> views,
                             const Strategy& strategy)
    : kind_(strategy.forward_kind(matrix)),
      lanes_(strategy.lanes()),
      voxels_(static_cast<int>(matrix.voxels())),
      many_views_(views.size() > 1) {
  ForwardPlan plan(matrix, views, kind_, strategy.forward_regions(matrix));
  if (uses_tensor_cores()) {
    for (float& weight : plan.rows.values) {
      weight = std::bit_cast<float>(split_bf16(weight));
    }
  }
  windows_ = plan.windows;
  regions_ = plan.regions;
  long_sums_ = is_long_sum(plan.longest_sum());
  slot_stretches_ = Index{plan.regions} * plan.stretch_count;
  entries_ = {device, plan.entries};
  stretches_ = {device, plan.stretches};
  weights_ = {device, plan.rows.values};
}

bool ForwardMatrix::uses_tensor_cores() const {
  return kind_ == ForwardKind::tensor_narrow || kind_ == ForwardKind::tensor_wide;
}

Index ForwardMatrix::sum_rows() const {
  return Index{regions_} * windows_.count * (kind_ == ForwardKind::histogram ? windows_.stride : window_bins);
}

WindowSums ForwardMatrix::run(Range slots, const float* image, Views views, int pitch, float* sums,
                              Stream stream) const {
  const ForwardArguments arguments{.entries = entries_.data() + slots.begin * voxels_,
                                   .stretches = stretches_.data() + slots.begin * slot_stretches_,
                                   .weights = weights_.data(),
                                   .image = image,
                                   .view_stride = views == Views::apart ? Index{voxels_} * pitch : 0,
                                   .sums = sums,
                                   .windows = windows_,
                                   .regions = regions_,
                                   .voxels = voxels_,
                                   .views = static_cast<int>(slots.size()),
                                   .pitch = pitch,
                                   .long_sums = long_sums_,
                                   // A small region misses most windows. The basis of a low rank cannot use this,
                                   // because its one view's stretches would be taken for those of all the views.
                                   .skips_empty = kind_ == ForwardKind::tensor_narrow && regions_ > 1 && many_views_};
  if (uses_tensor_cores()) {
    forward_tensor(arguments, kind_, stream);
  } else if (kind_ == ForwardKind::histogram) {
    forward_histogram(arguments, lanes_, stream);
  } else {
    forward_banded(arguments, lanes_, stream);
  }
  return {sums, arguments.skips_empty ? arguments.stretches : nullptr, windows_, regions_};
}

BackMatrix::BackMatrix(const Device& device, const BandedMatrix& matrix, std::span<const std::int32_t> views,
                       const Strategy& strategy)
    : lanes_(strategy.lanes()),
      voxels_(static_cast<int>(matrix.voxels())),
      bins_(static_cast<int>(matrix.bins)),
      tiles_(matrix.tables.shape().ny, matrix.tables.shape().nx, tile_places),
      block_tiles_(matrix.bins_per_shift > 0 ? 4 : 1) {
  const BackPlan plan(matrix, views);
  entries_ = {device, plan.entries};
  windows_ = {device, plan.windows};
  long_sums_ = is_long_sum(plan.longest_window() * std::min<Index>(strategy.pass_views(), std::ssize(views)));
  if (strategy.back_uses_tensor_cores(matrix, plan)) {
    row_stride_ = static_cast<int>(band_quads(matrix.taps));
    weight_quads_ = {device, shifted_quads(matrix)};
  } else {
    const PaddedRows rows(matrix, round_up(matrix.taps, 4) - matrix.taps, 0);
    row_stride_ = static_cast<int>(rows.stride);
    weights_ = {device, rows.values};
    row_taps_ = {device, matrix.row_taps};
  }
}

void BackMatrix::run(Range slots, const Sinograms& sinograms, int pitch, const ImageSink& sink, Views views,
                     Stream stream) const {
  const BackArguments arguments{.entries = entries_.data() + slots.begin * tiles_.count() * tile_places,
                                .windows = windows_.data() + slots.begin * tiles_.count(),
                                .weights = weights_.data(),
                                .row_taps = row_taps_.data(),
                                .weight_quads = weight_quads_.data(),
                                .row_stride = row_stride_,
                                .tiles = tiles_,
                                .sinograms = sinograms,
                                .sink = sink,
                                .voxels = voxels_,
                                .bins = bins_,
                                .views = views == Views::apart ? 1 : static_cast<int>(slots.size()),
                                .images = views == Views::apart ? static_cast<int>(slots.size()) : 1,
                                .pitch = pitch,
                                .long_sums = long_sums_,
                                .block_tiles = block_tiles_};
  if (uses_tensor_cores()) {
    back_tensor(arguments, stream);
  } else {
    back_banded(arguments, lanes_, stream);
  }
}

}  // namespace osem::cuda
