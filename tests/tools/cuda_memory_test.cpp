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

#include "data/support/stopwatch.hpp"  // TUNE
#include <cstdio>
namespace osem::testing {
TEST_CASE("tune", "[.tune]") {
  for (const Rows rows : {Rows::narrow, Rows::tails}) {
    const Tables tables = scanner_tables(168, 336, 336, rows, 900);
    std::vector<std::unique_ptr<Projector>> ps;
    for (int i = 0; i < 3; ++i) ps.push_back(make_projector(tables, Subsets::interleaved(336, 21), {.backend = Backend::cuda, .slices = 109, .updates = 84}));
    for (const std::vector<Index>& parts : std::vector<std::vector<Index>>{{112}, {64, 48}, {48, 32, 32}, {64}, {112, 112}, {80, 32}}) {
      std::vector<std::unique_ptr<Operator>> ops; std::vector<Array> xs; std::vector<std::vector<Measured>> ys(3);
      for (std::size_t i = 0; i < parts.size(); ++i) {
        ops.push_back(ps[i]->make_operator(*ps[i]->make_workspace(), parts[i], {}));
        xs.emplace_back(ops[i]->workspace(), ops[i]->image()).fill(1.37F);
        ys[i].push_back({Array(ops[i]->workspace(), ops[i]->scans()[0].layout)}); ys[i][0].counts.fill(33.3F);
      }
      std::printf("%s %zu %ld:", ps[0]->description().c_str(), parts.size(), parts[0]);
      for (int rep = 0; rep < 4; ++rep) {
        const Stopwatch w;
        for (int u = 0; u < 84; ++u) for (std::size_t i = 0; i < ops.size(); ++i) ops[i]->update(u % 21, xs[i], ys[i]);
        for (auto& op : ops) op->workspace().wait();
        std::printf(" %.2f", w.milliseconds());
      }
      std::printf("\n");
    }
  }
}
}
