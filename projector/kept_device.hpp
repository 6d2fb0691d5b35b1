// Using a projector makes its GPU the thread's current one, which the caller's own CUDA code may not expect.
#pragma once

#include <optional>

namespace osem {

/// When this ends, the GPU that was current before it is current again.
class KeptDevice {
 public:
  KeptDevice();
  KeptDevice(const KeptDevice&) = delete;
  KeptDevice& operator=(const KeptDevice&) = delete;
  ~KeptDevice();

 private:
  std::optional<int> earlier_;
};

}  // namespace osem
