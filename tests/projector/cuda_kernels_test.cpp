#include "projector/tables/cuda/kernels.hpp"
#include "tests/support/catch.hpp"

namespace osem::cuda {
namespace {

TEST_CASE("no kernel can use more than 48 KB of shared memory a block", "[.gpu]") {
  for (const auto list_kernels :
       {list_banded_forward_kernels, list_banded_back_kernels, list_tensor_forward_kernels, list_tensor_back_kernels,
        list_bin_kernels, list_column_kernels, list_transpose_kernels, list_step_kernels}) {
    KernelList kernels;
    list_kernels(kernels);
    CHECK_FALSE(kernels.empty());
    for (const void* kernel : kernels) {
      cudaFuncAttributes attributes{};
      check(cudaFuncGetAttributes(&attributes, kernel), "read a kernel's attributes");
      CHECK(attributes.sharedSizeBytes + attributes.maxDynamicSharedSizeBytes <= std::size_t{48} * 1024);
    }
  }
}

}  // namespace
}  // namespace osem::cuda
