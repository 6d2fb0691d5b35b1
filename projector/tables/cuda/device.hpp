// One GPU: its stream and its memory.
#pragma once

#include <cuda_runtime_api.h>

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "projector/tables/cuda/check.hpp"
#include "projector/tables/cuda/staging.hpp"
#include "projector/tables/cuda/strategy.hpp"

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
  /// Like free(), it may be called on any thread, whose current device it leaves as it was.
  ~Device();

  /// Makes this the calling thread's device, and returns the stream that all its work goes to.
  [[nodiscard]] Stream stream() const;
  void wait() const;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Hardware& hardware() const { return hardware_; }
  [[nodiscard]] Index free_bytes() const;
  [[nodiscard]] Index peak_bytes() const { return peak_bytes_; }

  /// Zeroed memory.
  [[nodiscard]] void* allocate(Index bytes) const;
  void free(void* memory, Index bytes) const noexcept;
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

/// An owned array on a device, which must outlive it. Without elements its data() is null.
template <class T>
class DeviceArray {
 public:
  DeviceArray() = default;
  DeviceArray(const Device& device, Index size)
      : data_(static_cast<T*>(device.allocate(bytes(size))), {&device, size}) {}
  DeviceArray(const Device& device, std::span<const T> values)
      : DeviceArray(device, static_cast<Index>(values.size())) {
    write(values);
  }

  [[nodiscard]] T* data() const { return data_.get(); }
  [[nodiscard]] bool empty() const { return !data_; }

  // These copy the span's size, from the array's start.
  void write(std::span<const T> values) { device().upload(data(), values.data(), bytes(values.size())); }
  void read(std::span<T> values) const { device().download(values.data(), data(), bytes(values.size())); }
  void zero() { device().zero(data(), bytes(data_.get_deleter().size)); }

 private:
  static Index bytes(std::size_t size) { return static_cast<Index>(size * sizeof(T)); }
  [[nodiscard]] const Device& device() const { return *data_.get_deleter().device; }

  struct Free {
    const Device* device;
    Index size;
    void operator()(T* memory) const { device->free(memory, bytes(size)); }
  };
  std::unique_ptr<T, Free> data_;
};

}  // namespace osem::cuda
