#include "projector/host_resampler.hpp"

#include <algorithm>
#include <utility>

#include "data/support/parallel.hpp"

namespace osem {
namespace {

constexpr auto run_on_threads = [](Index size, const auto& step) {
  constexpr Index task_size = Index{1} << 13;
  parallel_for(divide_up(size, task_size), [&](Index task) {
    for (Index index = task * task_size; index < std::min(size, (task + 1) * task_size); ++index) {
      step(index);
    }
  });
};

}  // namespace

HostResampler::HostResampler(Resampling source, int threads)
    : source_(std::move(source)), threads_(threads), scratch_(source_.scratch_size()), drawn_(source_.counts.size()) {}

Index HostResampler::bytes(const TableShape& shape, Index slices, ScanParts parts) {
  const Index rows = slices + (parts.scatter_windows > 0 ? 2 * (slices + 2 * parts.window_margin) : 0);
  return parts.bootstrap ? Index{sizeof(float)} * rows * shape.views * shape.bins : 0;
}

std::span<const float> HostResampler::counts(std::uint32_t replicate) {
  const ThreadLimit limit(threads_);
  draw_counts(source_, replicate, drawn_.data(), run_on_threads);
  return drawn_;
}

std::span<const float> HostResampler::additive(std::uint32_t replicate) {
  const ThreadLimit limit(threads_);
  draw_additive(source_, replicate, scratch_.data(), drawn_.data(), run_on_threads);
  return drawn_;
}

}  // namespace osem
