// Copies between ordinary host memory and a GPU. The driver would pass them through pinned memory with one thread,
// which is several times slower than the bus. Here several threads fill one pinned piece while the other is in flight.
#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <mutex>

#include "data/support/index.hpp"

namespace osem::cuda {

class Staging {
 public:
  Staging();

  // Each waits for the work that is already in the stream, and has finished when it returns.
  void upload(char* to_device, const char* from_host, Index bytes, cudaStream_t stream);
  void download(char* to_host, const char* from_device, Index bytes, cudaStream_t stream);

 private:
  /// The pinned memory for the bytes from this offset on.
  [[nodiscard]] char* piece(Index offset) const;

  std::unique_ptr<void, decltype(&cudaFreeHost)> pinned_{nullptr, cudaFreeHost};
  int threads_;
  std::mutex in_use_;
};

}  // namespace osem::cuda
