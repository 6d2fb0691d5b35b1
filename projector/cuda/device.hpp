// One GPU: its stream and its memory.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "projector/cuda/check.hpp"
#include "projector/cuda/hardware.hpp"
#include "projector/cuda/staging.hpp"

namespace osem::cuda {

struct Stream {
  cudaStream_t handle = nullptr;
  /// From sm_90 on, a kernel may start while the one before it ends, and waits only where it needs that one's results.
  bool overlaps_launches = false;
};

/// What is put in `second` from now on waits for what is in `first` now. Both are the current device's.
void order_streams(cudaStream_t first, cudaStream_t second);

class Device {
 public:
  explicit Device(int index);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  /// It may be called on any thread, whose current device it leaves as it was.
  ~Device();

  /// Makes this the calling thread's device, and returns the stream that all its work goes to.
  [[nodiscard]] Stream stream() const;
  void wait() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Hardware& hardware() const { return hardware_; }
  [[nodiscard]] Index free_bytes() const;
  [[nodiscard]] Index peak_bytes() const { return peak_bytes_; }

  /// The memory may be let go on any thread, whose current device then stays as it was.
  [[nodiscard]] std::shared_ptr<void> allocate(Index bytes) const;
  void zero(void* memory, Index bytes) const;
  // Each has finished when it returns.
  void upload(void* to_device, const void* from_host, Index bytes) const;
  void download(void* to_host, const void* from_device, Index bytes) const;

 private:
  int index_;
  std::string name_;
  Hardware hardware_;
  std::unique_ptr<std::remove_pointer_t<cudaStream_t>, decltype(&cudaStreamDestroy)> stream_{nullptr,
                                                                                             cudaStreamDestroy};
  mutable std::optional<Staging> staging_;
  mutable std::atomic<Index> held_bytes_ = 0;
  mutable std::atomic<Index> peak_bytes_ = 0;
};

/// A plan's constant array on a device, which must outlive it.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  DeviceArray(const Device& device, std::span<const T> values) {
    const auto bytes = static_cast<Index>(values.size_bytes());
    data_ = std::static_pointer_cast<T>(device.allocate(bytes));
    device.upload(data(), values.data(), bytes);
  }

  [[nodiscard]] T* data() const { return data_.get(); }

 private:
  std::shared_ptr<T> data_;
};

}  // namespace osem::cuda
