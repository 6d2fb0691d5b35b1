// Arrays on a GPU, as [element][pitch].
#pragma once

#include "projector/cuda/array_kernels.hpp"
#include "projector/workspace.hpp"

namespace osem::cuda {

ImageLayout flat(const Layout& layout);

class CudaWorkspace final : public Workspace {
 public:
  /// The device must outlive it.
  explicit CudaWorkspace(const Device& device) : Workspace(sizeof(float)), device_(&device) {}

  [[nodiscard]] const Device& device() const { return *device_; }

  void zero(void* memory, Index bytes) override { device_->zero(memory, bytes); }
  void run(const Layout& layout, const Step& step) override;
  [[nodiscard]] double dot(const Array& left, const Array& right) override;
  void wait() override { device_->wait(); }
  void write(std::span<const float> values, Array& array) override;
  void read(const Array& array, std::span<float> values) override;
  void write_on_gpu(const float* values, Array& array, GpuStream stream) override;
  void read_on_gpu(const Array& array, float* values, GpuStream stream) override;

 private:
  [[nodiscard]] std::shared_ptr<void> allocate(Index bytes) override { return device_->allocate(bytes); }
  void copy_in(std::span<const std::byte> bytes, void* memory) override;

  const Device* device_;
};

}  // namespace osem::cuda
