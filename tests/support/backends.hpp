// One test source for all the back ends.
#pragma once

#include <algorithm>
#include <vector>

#include "data/compare.hpp"
#include "projector/backend.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/problems.hpp"

/// Declares a test, with a parameter `backend`, that runs on the CPU and, under the tag [gpu], on CUDA.
#define FAST_BACKEND_TEST(function, claim)                               \
  void function(osem::Backend backend);                                  \
  TEST_CASE("cpu: " claim) { function(osem::Backend::cpu); }             \
  TEST_CASE("cuda: " claim, "[.gpu]") { function(osem::Backend::cuda); } \
  void function(osem::Backend backend)

/// The same, and on the reference.
#define BACKEND_TEST(function, claim)                                    \
  void function(osem::Backend backend);                                  \
  TEST_CASE("reference: " claim) { function(osem::Backend::reference); } \
  FAST_BACKEND_TEST(function, claim)

namespace osem::testing {

/// A projector for each path that the back end has.
inline std::vector<std::unique_ptr<Projector>> all_paths(const Tables& tables, const Subsets& subsets,
                                                         ProjectorOptions options) {
  options.updates = options.updates.value_or(1);
  std::vector<KernelPath> paths{KernelPath::automatic};
  if (options.backend != Backend::reference) {
    paths.insert(paths.end(), {KernelPath::banded, KernelPath::low_rank});
  }
  if (options.backend == Backend::cuda) {
    paths.push_back(KernelPath::tensor);
  }
  std::vector<std::unique_ptr<Projector>> projectors;
  for (const KernelPath path : paths) {
    options.path = path;
    auto projector = make_projector(tables, subsets, options);
    const auto is_same = [&](const auto& other) { return other->description() == projector->description(); };
    if (std::ranges::none_of(projectors, is_same)) {
      projectors.push_back(std::move(projector));
    }
  }
  return projectors;
}

inline std::unique_ptr<Projector> reference(const Tables& tables, const Subsets& subsets) {
  return make_projector(tables, subsets, {.backend = Backend::reference});
}

/// Tables that, between them, take every kernel.
inline std::vector<Tables> varied_tables() {
  return {scanner_tables(21, 12, 42, Rows::narrow),
          scanner_tables(18, 10, 37, Rows::tails),
          scanner_tables(14, 9, 75, Rows::full_rank),
          scrambled_tables(1),
          scrambled_tables(2, 17),
          scrambled_tables(3, 3)};
}

}  // namespace osem::testing
