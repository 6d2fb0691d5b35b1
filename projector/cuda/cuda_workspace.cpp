#include "projector/cuda/cuda_workspace.hpp"

#include <array>
#include <numeric>

namespace osem::cuda {
namespace {

/// Runs `copy` on the device's stream, between two points of the caller's.
template <class Copy>
void within_stream(const Device& device, GpuStream callers, Copy copy) {
  const Stream own{.handle = device.stream().handle, .overlaps_launches = false};
  order_streams(static_cast<cudaStream_t>(callers), own.handle);
  copy(own);
  order_streams(own.handle, static_cast<cudaStream_t>(callers));
}

}  // namespace

ImageLayout flat(const Layout& layout) {
  if (layout.chunks().size() > 1 || layout.packing().tile_places > 0) {
    throw std::logic_error("an array on a GPU is one chunk, without tiles");
  }
  return {static_cast<int>(layout.places()), static_cast<int>(layout.shape().slices), static_cast<int>(layout.pitch())};
}

void CudaWorkspace::run(const Layout& layout, const Step& step) { run_step(flat(layout), step, device_->stream()); }

double CudaWorkspace::dot(const Array& left, const Array& right) {
  std::array<double, dot_parts> sums{};
  constexpr Index bytes = sizeof(sums);
  const std::shared_ptr<void> on_device = take(bytes);
  sum_products(left.data(), right.data(), static_cast<double*>(on_device.get()), flat(left.layout()),
               device_->stream());
  device_->download(sums.data(), on_device.get(), bytes);
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

void CudaWorkspace::write(std::span<const float> values, Array& array) {
  const std::shared_ptr<const float> in_transit = take_copy(values);
  interleave(in_transit.get(), array.data(), flat(array.layout()), device_->stream());
  wait();
}

void CudaWorkspace::read(const Array& array, std::span<float> values) {
  const auto bytes = static_cast<Index>(values.size_bytes());
  const std::shared_ptr<void> in_transit = take(bytes);
  deinterleave(array.data(), static_cast<float*>(in_transit.get()), flat(array.layout()), device_->stream());
  device_->download(values.data(), in_transit.get(), bytes);
}

void CudaWorkspace::write_on_gpu(const float* values, Array& array, GpuStream stream) {
  within_stream(*device_, stream, [&](Stream own) { interleave(values, array.data(), flat(array.layout()), own); });
}

void CudaWorkspace::read_on_gpu(const Array& array, float* values, GpuStream stream) {
  within_stream(*device_, stream, [&](Stream own) { deinterleave(array.data(), values, flat(array.layout()), own); });
}

void CudaWorkspace::copy_in(std::span<const std::byte> bytes, void* memory) {
  device_->upload(memory, bytes.data(), std::ssize(bytes));
}

}  // namespace osem::cuda
