// The one check of CUDA's return values.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "data/support/error.hpp"
#include "projector/device_lost.hpp"

namespace osem::cuda {

/// Whether CUDA returns this from every later call, until the process ends.
inline bool is_sticky(cudaError_t status) {
  constexpr std::array sticky{cudaErrorECCUncorrectable,   cudaErrorNvlinkUncorrectable,
                              cudaErrorIllegalAddress,     cudaErrorLaunchTimeout,
                              cudaErrorContextIsDestroyed, cudaErrorAssert,
                              cudaErrorHardwareStackError, cudaErrorIllegalInstruction,
                              cudaErrorMisalignedAddress,  cudaErrorInvalidAddressSpace,
                              cudaErrorInvalidPc,          cudaErrorLaunchFailure,
                              cudaErrorMpsRpcFailure,      cudaErrorMpsClientTerminated,
                              cudaErrorExternalDevice,     cudaErrorUnknown};
  return std::find(sticky.begin(), sticky.end(), status) != sticky.end();
}

/// Throws OutOfMemory, DeviceLost or std::runtime_error, naming the action, unless it succeeded.
inline void check(cudaError_t status, const char* action) {
  if (status != cudaSuccess) {
    cudaGetLastError();  // Clears it, so that it is not blamed on a later call.
    const std::string message = std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status);
    if (status == cudaErrorMemoryAllocation) {
      throw OutOfMemory(message);
    }
    if (is_sticky(status)) {
      throw DeviceLost(message + "; the GPU does no more work for this process, so start it again");
    }
    throw std::runtime_error(message);
  }
}

}  // namespace osem::cuda
