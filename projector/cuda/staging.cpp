#include "projector/cuda/staging.hpp"

#include <algorithm>
#include <cstring>

#include "data/support/parallel.hpp"
#include "projector/cuda/check.hpp"

namespace osem::cuda {
namespace {

constexpr Index piece_bytes = Index{4} << 20;

void copy_on_host(char* to, const char* from, Index bytes, int threads) {
  constexpr Index task_bytes = Index{1} << 18;
  const ThreadLimit limit(threads);
  parallel_for(divide_up(bytes, task_bytes), [&](Index task) {
    std::memcpy(to + task * task_bytes, from + task * task_bytes, std::min(task_bytes, bytes - task * task_bytes));
  });
}

void finish(cudaStream_t stream) { check(cudaStreamSynchronize(stream), "finish a kernel or a copy"); }

}  // namespace

Staging::Staging() : threads_(thread_count()) {
  void* memory = nullptr;
  check(cudaMallocHost(&memory, 2 * piece_bytes), "allocate pinned memory");
  pinned_.reset(memory);
}

char* Staging::piece(Index offset) const { return static_cast<char*>(pinned_.get()) + offset % (2 * piece_bytes); }

void Staging::upload(char* to_device, const char* from_host, Index bytes, cudaStream_t stream) {
  const std::lock_guard lock(in_use_);
  for (Index offset = 0; offset < bytes; offset += piece_bytes) {
    const Index size = std::min(piece_bytes, bytes - offset);
    copy_on_host(piece(offset), from_host + offset, size, threads_);
    finish(stream);  // The other piece is filled next.
    check(cudaMemcpyAsync(to_device + offset, piece(offset), size, cudaMemcpyHostToDevice, stream), "copy to the GPU");
  }
  finish(stream);
}

void Staging::download(char* to_host, const char* from_device, Index bytes, cudaStream_t stream) {
  const std::lock_guard lock(in_use_);
  const auto size = [&](Index offset) { return std::min(piece_bytes, bytes - offset); };
  const auto start = [&](Index offset) {
    if (offset < bytes) {
      check(cudaMemcpyAsync(piece(offset), from_device + offset, size(offset), cudaMemcpyDeviceToHost, stream),
            "copy from the GPU");
    }
  };
  start(0);
  for (Index offset = 0; offset < bytes; offset += piece_bytes) {
    finish(stream);
    start(offset + piece_bytes);
    copy_on_host(to_host + offset, piece(offset), size(offset), threads_);
  }
}

}  // namespace osem::cuda
