// What a bootstrap draws from, kept on a GPU.
#pragma once

#include <vector>

#include "projector/resampling.hpp"
#include "projector/tables/cuda/device.hpp"

namespace osem::cuda {

class DeviceResampler {
 public:
  /// Copies the source's arrays from the host.
  DeviceResampler(const Device& device, Resampling source);

  /// What it holds for a batch.
  static Index bytes(const TableShape& shape, Index slices, ScanParts parts);

  [[nodiscard]] bool draws_additive() const { return !source_.windows.empty(); }

  // Each starts to write [slices, views, bins] in device memory.
  void counts(std::uint32_t replicate, float* drawn) const;
  void additive(std::uint32_t replicate, float* drawn) const;

 private:
  const Device& device_;
  Resampling source_;  ///< Its spans are of the arrays below.
  std::vector<DeviceArray<float>> arrays_;
  std::vector<DeviceArray<double>> weights_;
  DeviceArray<float> scratch_;
};

}  // namespace osem::cuda
