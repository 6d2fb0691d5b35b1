#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <future>

#include "projector/cuda/check.hpp"
#include "projector/kept_device.hpp"
#include "recon/run/engine.hpp"
#include "tests/support/backends.hpp"

namespace osem::testing {
namespace {

TEST_CASE("cuda: a GPU that fills up after planning gives the same bits in smaller batches", "[.gpu]") {
  constexpr Index slices = 128;
  const Tables tables = scanner_tables(256, 8, 512, Rows::narrow);
  const Scan scan = make_scan(tables, {random_values(slices * 8 * 512, 1)});
  Engine engine({.backend = Backend::cuda});
  const Schedule schedule = engine.schedule({{tables, Subsets::interleaved(8, 2), slices, 4}}, {slices}, 1, 1);
  Index batch = 0;
  const auto solve = [&] {
    Image image({1, 1, 1}, 0.0F);
    engine.solve(schedule, [&](TableModel& model, Index batch_slices) {
      batch = batch_slices;
      image = reconstruct({model, scan}, {.batch_slices = batch}).image;
      model = TableModel(model.parts());
    });
    return image;
  };
  const Image roomy = solve();
  REQUIRE(batch == slices);

  // All that is left is half of what the whole batch took.
  const auto take = [](std::size_t bytes) {
    void* memory = nullptr;
    cudaMalloc(&memory, bytes);
    cudaGetLastError();
    return std::shared_ptr<void>(memory, cudaFree);
  };
  std::shared_ptr<void> spared = take(schedule.sizes.needed_bytes / 2);
  std::vector<std::shared_ptr<void>> taken;
  for (std::size_t bytes = std::size_t{1} << 37U; bytes >= std::size_t{1} << 21U;) {
    bytes /= taken.emplace_back(take(bytes)) ? 1 : 2;
  }
  spared.reset();
  CHECK(same_bits(solve().values(), roomy.values()));
  CHECK(batch < slices);
}

TEST_CASE("cuda: only an error that outlasts the call means that the GPU is lost") {
  CHECK(cuda::is_sticky(cudaErrorIllegalAddress));
  CHECK(!cuda::is_sticky(cudaErrorMemoryAllocation));
  CHECK(!cuda::is_sticky(cudaErrorInvalidValue));
  CHECK_THROWS_AS(cuda::check(cudaErrorECCUncorrectable, "run a kernel"), DeviceLost);
}

// The runtime gives a thread that has none the context of GPU 0, whichever GPU the work is for.
TEST_CASE("cuda: a thread that uses or frees a projector is left without a context", "[.gpu]") {
  const Tables tables = scanner_tables(32, 8, 64, Rows::narrow);
  auto projector =
      make_projector(tables, Subsets::interleaved(8, 2), {.backend = Backend::cuda, .device = cuda_device_count() - 1});
  const std::shared_ptr<void> driver(dlopen("libcuda.so.1", RTLD_LAZY), dlclose);
  auto* const get_context = reinterpret_cast<CUresult (*)(CUcontext*)>(dlsym(driver.get(), "cuCtxGetCurrent"));
  const auto leaves_context = [&](auto work) {
    return std::async(std::launch::async,
                      [&] {
                        work();
                        CUcontext context = nullptr;
                        return get_context(&context) != CUDA_SUCCESS || context != nullptr;
                      })
        .get();
  };
  std::optional<Array> array;
  CHECK(leaves_context([&] { array.emplace(*projector->make_workspace(), Layout(ImageShape{1, 32, 32})); }));
  CHECK(!leaves_context([&] {
    const KeptDevice kept;
    array.value().fill(1);
  }));
  CHECK(!leaves_context([&] { array.reset(); }));
  CHECK(!leaves_context([&] { projector.reset(); }));
}

}  // namespace
}  // namespace osem::testing
