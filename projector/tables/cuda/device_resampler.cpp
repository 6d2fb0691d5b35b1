#include "projector/tables/cuda/device_resampler.hpp"

#include <utility>

#include "projector/tables/cuda/kernels.hpp"

namespace osem::cuda {
namespace {

/// Copies the values to a new array, and points the span at that.
template <class T>
void move_to_device(const Device& device, std::span<const T>& values, std::vector<DeviceArray<T>>& arrays) {
  if (!values.empty()) {
    values = {arrays.emplace_back(device, values).data(), values.size()};
  }
}

}  // namespace

DeviceResampler::DeviceResampler(const Device& device, Resampling source)
    : device_(device), source_(std::move(source)), scratch_(device, source_.scratch_size()) {
  move_to_device(device, source_.counts, arrays_);
  move_to_device(device, source_.fixed_additive, arrays_);
  for (ResampledWindow& window : source_.windows) {
    move_to_device(device, window.counts, arrays_);
  }
  move_to_device(device, source_.along_row, weights_);
  move_to_device(device, source_.across_rows, weights_);
}

Index DeviceResampler::bytes(const TableShape& shape, Index slices, ScanParts parts) {
  if (!parts.bootstrap) {
    return 0;
  }
  const Index row_bytes = Index{sizeof(float)} * shape.views * shape.bins;
  if (parts.scatter_windows == 0) {
    return slices * row_bytes;
  }
  // The counts and a fixed term; then the windows and the scratch; then the smoothing's weights.
  return (2 * slices + (parts.scatter_windows + 2) * (slices + 2 * parts.window_margin)) * row_bytes +
         Index{sizeof(double)} * (shape.bins + parts.window_margin + 1);
}

void DeviceResampler::counts(std::uint32_t replicate, float* drawn) const {
  resample_counts(source_, replicate, drawn, device_.stream());
}

void DeviceResampler::additive(std::uint32_t replicate, float* drawn) const {
  resample_additive(source_, replicate, scratch_.data(), drawn, device_.stream());
}

}  // namespace osem::cuda
