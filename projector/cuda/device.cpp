#include "projector/cuda/device.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <algorithm>

#include "data/support/error.hpp"
#include "projector/backend.hpp"
#include "projector/cuda/array_kernels.hpp"
#include "projector/kept_device.hpp"

namespace osem {
namespace {

/// A function of the driver, which the runtime has loaded. Null if it has not, and then no thread has a context.
template <class Function>
Function* driver_function(const char* name) {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  if (driver == nullptr) {
    return nullptr;
  }
  void* function = dlsym(driver, name);
  dlclose(driver);
  return reinterpret_cast<Function*>(function);
}

/// Nothing if the thread has no context. The runtime would answer 0 then, and going back to that would create one
/// there.
std::optional<int> current_device() {
  auto* const get_device = driver_function<CUresult(CUdevice*)>("cuCtxGetDevice");
  CUdevice device = 0;
  return get_device != nullptr && get_device(&device) == CUDA_SUCCESS ? std::optional<int>(device) : std::nullopt;
}

}  // namespace

KeptDevice::KeptDevice() : earlier_(current_device()) {}

KeptDevice::~KeptDevice() {
  if (earlier_ == current_device()) {
    return;
  }
  if (earlier_) {
    cudaSetDevice(*earlier_);
  } else if (auto* const set_context = driver_function<CUresult(CUcontext)>("cuCtxSetCurrent")) {
    set_context(nullptr);
  }
}

bool built_with_cuda() { return true; }

int cuda_device_count() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) {
    cudaGetLastError();  // Clears it, so that it is not blamed on a later call.
    return 0;
  }
  return count;
}

std::optional<std::string> why_no_cuda(int device) {
  const auto problem = [](cudaError_t status) {
    cudaGetLastError();  // Clears it, so that it is not blamed on a later call.
    return cudaGetErrorString(status);
  };
  int driver = 0;
  if (cudaDriverGetVersion(&driver) != cudaSuccess || driver == 0) {
    return "no NVIDIA driver was found";
  }
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    return problem(status);
  }
  if (device < 0 || device >= count) {
    return text("there is no GPU ", device, " (this machine has ", count, ", counted from 0)");
  }
  int major = 0;
  int minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
  if (major * 10 + minor < 75) {
    return text("GPU ", device, " is sm_", major, minor, " but osem needs sm_75 or later");
  }
  cudaError_t status = cudaSetDevice(device);
  if (status == cudaSuccess) {
    status = cudaFree(nullptr);  // Creates the context.
  }
  if (status == cudaSuccess) {
    cudaFuncAttributes attributes{};
    status = cudaFuncGetAttributes(&attributes, cuda::any_kernel());  // Fails if the build has no code for this GPU.
  }
  return status == cudaSuccess ? std::nullopt : std::optional<std::string>(problem(status));
}

namespace cuda {

void order_streams(cudaStream_t first, cudaStream_t second) {
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  // An event that is destroyed while a stream waits for it lasts until the wait is over.
  const std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, decltype(&cudaEventDestroy)> owner(event, cudaEventDestroy);
  check(cudaEventRecord(event, first), "mark a place in a stream");
  check(cudaStreamWaitEvent(second, event, 0), "make one stream wait for another");
}

Device::Device(int index) : index_(index) {
  cudaDeviceProp properties{};
  check(cudaSetDevice(index), "select the GPU");
  check(cudaGetDeviceProperties(&properties, index), "query the GPU");
  name_ = static_cast<const char*>(properties.name);
  // A GPU may be running code that was compiled for an older one, and so lacks its newer instructions.
  cudaFuncAttributes code{};
  check(cudaFuncGetAttributes(&code, cuda::any_kernel()), "load the kernels");
  hardware_ = {code.ptxVersion / 10, properties.multiProcessorCount, properties.l2CacheSize};
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
  stream_.reset(stream);
  staging_.emplace();
}

// On a thread that has no context, freeing anything would create one on GPU 0.
Device::~Device() {
  const KeptDevice kept;
  cudaSetDevice(index_);
  staging_.reset();
  stream_.reset();
}

Stream Device::stream() const {
  check(cudaSetDevice(index_), "select the GPU");
  return {stream_.get(), hardware_.compute_major >= 9};
}

void Device::wait() const { check(cudaStreamSynchronize(stream().handle), "run a kernel"); }

Index Device::free_bytes() const {
  std::size_t available = 0;
  std::size_t total = 0;
  check(cudaSetDevice(index_), "select the GPU");
  check(cudaMemGetInfo(&available, &total), "query the GPU's memory");
  return static_cast<Index>(available);
}

std::shared_ptr<void> Device::allocate(Index bytes) const {
  if (bytes == 0) {
    return nullptr;
  }
  void* memory = nullptr;
  check(cudaSetDevice(index_), "select the GPU");
  check(cudaMalloc(&memory, bytes), text("allocate ", divide_up(bytes, 1'000'000), " MB on the GPU").c_str());
  peak_bytes_ = std::max(peak_bytes_.load(), held_bytes_ += bytes);
  return {memory, [this, bytes](void* own) {
            const KeptDevice kept;
            cudaSetDevice(index_);
            cudaFree(own);
            held_bytes_ -= bytes;
          }};
}

void Device::zero(void* memory, Index bytes) const {
  check(cudaMemsetAsync(memory, 0, bytes, stream().handle), "clear memory");
}

void Device::upload(void* to_device, const void* from_host, Index bytes) const {
  staging_->upload(static_cast<char*>(to_device), static_cast<const char*>(from_host), bytes, stream().handle);
}

void Device::download(void* to_host, const void* from_device, Index bytes) const {
  staging_->download(static_cast<char*>(to_host), static_cast<const char*>(from_device), bytes, stream().handle);
}

}  // namespace cuda
}  // namespace osem
