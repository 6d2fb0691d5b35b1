// The CPU's threads, and the work that it shares out or skips.
#include <hwy/targets.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <latch>
#include <stdexcept>

#include "data/support/parallel.hpp"
#include "projector/projection.hpp"
#include "recon/osem.hpp"
#include "tests/support/backends.hpp"

namespace osem::testing {
namespace {

/// Whether loops of many sizes call each task once, and never give two threads one index at the same time.
bool loops_are_sound(int threads) {
  const ThreadLimit limit(threads);
  std::vector<std::atomic<int>> users(threads);
  std::atomic<bool> is_sound = true;
  for (Index count = 0; count < 200; ++count) {
    std::vector<std::atomic<int>> calls(count);
    parallel_for(count, [&](Index index) {
      if (++users.at(thread_index()) != 1) {
        is_sound = false;
      }
      parallel_blocks(5, 2, [&](Range block) { calls[index] += static_cast<int>(block.size()); });
      --users.at(thread_index());
    });
    is_sound = is_sound && std::ranges::all_of(calls, [](const std::atomic<int>& sum) { return sum == 5; });
  }
  return is_sound;
}

/// Returns only if the loop has this many threads at once.
void meet(int threads) {
  const ThreadLimit limit(threads);
  std::latch all(threads);
  parallel_for(threads, [&](Index /*index*/) { all.arrive_and_wait(); });
}

TEST_CASE("parallel loops call each task once, when nested and when several threads start them") {
  std::vector<std::future<bool>> callers;
  for (const int threads : {1, 2, 7, 3}) {
    callers.push_back(std::async(std::launch::async, [=] { return loops_are_sound(threads) && loops_are_sound(2); }));
  }
  for (std::future<bool>& caller : callers) {
    CHECK(caller.get());
  }
}

TEST_CASE("a parallel loop passes on an exception from any thread, and the next loop works") {
  const ThreadLimit limit(3);
  std::latch all(3);
  const auto fail_on_a_helper = [&](Index /*index*/) {
    all.arrive_and_wait();
    if (thread_index() == 2) {
      throw std::runtime_error("a helper failed");
    }
  };
  CHECK_THROWS_WITH(parallel_for(3, fail_on_a_helper), "a helper failed");
  CHECK(loops_are_sound(3));
}

TEST_CASE("a forked process gets threads of its own") {
  meet(3);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    meet(3);
    _exit(0);
  }
  int status = -1;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(status == 0);
}

/// Zero but for a block of voxels, in every slice from `first_slice` on.
Image mostly_zero(const Tables& tables, Index slices, Index first_slice) {
  const Index nx = tables.shape().nx;
  const Index voxels = tables.shape().voxels();
  Buffer<float> values = random_values(slices * voxels, 4, 0.5F, 1);
  for (Index index = 0; index < std::ssize(values); ++index) {
    const bool is_inside = index / voxels >= first_slice && index % nx > 31 && index % voxels / nx <= 48;
    values[index] = is_inside ? values[index] : 0;
  }
  return {{slices, tables.shape().ny, nx}, std::move(values)};
}

TEST_CASE("cpu: regions and skipped tiles match the reference, with the same bits for any threads and batches") {
  constexpr Index slices = 35;
  const Tables flat = scanner_tables(130, 6, 140, Rows::narrow);
  for (const Tables& tables : {flat, with_axial(flat, 5)}) {
    const Subsets subsets(6, {{0, 3, 3, 4}, {1, 2}});
    const Image start = mostly_zero(tables, slices, 30);
    const Scan scan = make_scan(tables, {.counts = random_values(slices * 6 * 140, 3, 1, 9)});
    const OsemOptions options{.iterations = 1, .initial = &start};
    const auto alone = make_projector(tables, subsets, {.backend = Backend::cpu, .slices = slices, .threads = 1});
    const Image image = reconstruct(*alone, scan, options).image;
    const Image want = reconstruct(*reference(tables, subsets), scan, options).image;
    CHECK(worst_slice_error(image.values(), want.values(), slices) < accuracy_tolerance);

    const auto shared = make_projector(tables, subsets, {.backend = Backend::cpu, .slices = slices, .threads = 5});
    for (const Index batch : {0, 9}) {
      OsemOptions batched = options;
      batched.batch_slices = batch;
      CHECK(same_bits(reconstruct(*shared, scan, batched).image.values(), image.values()));
    }
  }
}

TEST_CASE("cpu: attenuation with air in and around the matter matches the reference, on every instruction set") {
  constexpr Index side = 20;
  const Tables tables = with_axial(scanner_tables(side, 5, 16, Rows::narrow), 9);
  const Subsets subsets(5, {{0, 3, 3}, {1, 2}});
  for (const Index slices : {2, 53}) {
    Buffer<float> mu = random_values(slices * side * side, 8, 0, 0.3F);
    for (Index index = 0; index < std::ssize(mu); ++index) {
      mu[index] = index % side / 3 % 3 == 1 && index / side % side > 7 ? mu[index] : 0;
    }
    const AttenuationMap map(Image({slices, side, side}, std::move(mu)), 8, {.angles_deg{0, 40, 135, 270, 300}});
    const Image x = random_image(tables, slices, 1);
    const Buffer<float> y = random_values(slices * 5 * 16, 2);
    const Buffer<float> want_forward = forward_project(*reference(tables, subsets), x, {}, &map);
    const Image want_back = back_project(*reference(tables, subsets), y, {}, &map);
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      const auto projector = make_projector(tables, subsets, {.backend = Backend::cpu, .slices = slices});
      INFO(projector->description() << ", " << slices << " slices");
      CHECK(worst_slice_error(forward_project(*projector, x, {}, &map), want_forward, slices) < 2e-5);
      CHECK(worst_slice_error(back_project(*projector, y, {}, &map).values(), want_back.values(), slices) < 2e-5);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

}  // namespace
}  // namespace osem::testing
