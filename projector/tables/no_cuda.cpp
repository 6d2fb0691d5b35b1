// What a build without nvcc has in place of the CUDA back end.
#include "data/support/error.hpp"
#include "projector/kept_device.hpp"
#include "projector/tables/cuda/cuda_projector.hpp"

namespace osem {

bool built_with_cuda() { return false; }

int cuda_device_count() { return 0; }

std::optional<std::string> why_no_cuda(int /*device*/) { return "this osem was built without CUDA"; }

KeptDevice::KeptDevice() = default;

KeptDevice::~KeptDevice() = default;

std::unique_ptr<Projector> make_cuda_projector(const Tables& /*tables*/, const Subsets& /*subsets*/,
                                               const ProjectorOptions& options) {
  throw InputError(why_no_cuda(options.device).value_or(""));
}

std::shared_ptr<Workspace> make_cuda_workspace(int device) { throw InputError(why_no_cuda(device).value_or("")); }

}  // namespace osem
