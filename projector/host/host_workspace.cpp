#include "projector/host/host_workspace.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "data/support/parallel.hpp"
#include "projector/host/flush_denormals.hpp"
#include "projector/host/step_loops.hpp"

namespace osem {
namespace {

template <class Real>
class HostWorkspace final : public Workspace {
 public:
  explicit HostWorkspace(int threads) : Workspace(sizeof(Real)), threads_(threads) {}

  void zero(void* memory, Index bytes) override {
    constexpr Index piece = Index{1} << 20;
    const ThreadLimit limit(threads_);
    parallel_for(divide_up(bytes, piece), [&](Index index) {
      std::memset(static_cast<char*>(memory) + index * piece, 0, std::min(piece, bytes - index * piece));
    });
  }

  void run(const Layout& layout, const Step& step) override {
    for_each_block(layout, [&](Index /*block*/, const Chunk& chunk, Range places) {
      if constexpr (std::is_same_v<Real, float>) {
        const FlushDenormals flush;
        run_vectorised(step, layout, chunk, places);
      } else {
        std::visit([&](const auto& kind) { loop_over<Real>(kind, layout, chunk, places); }, step.kind);
      }
    });
  }

  double dot(const Array& left, const Array& right) override {
    const Layout& layout = left.layout();
    const std::span<const std::int32_t> elements = layout.element_of_place();
    std::vector<double> sums(layout.chunks().size() * divide_up(layout.places(), block_places(layout)));
    for_each_block(layout, [&](Index block, const Chunk& chunk, Range places) {
      // A sum for each slice lets the inner loop vectorise.
      std::vector<double> lanes(chunk.slices.size());
      for (Index place = places.begin; place < places.end; ++place) {
        if (elements.empty() || elements[place] >= 0) {
          const Real* first = left.data<Real>() + layout.start(chunk) + place * chunk.width;
          const Real* second = right.data<Real>() + layout.start(chunk) + place * chunk.width;
          for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
            lanes[lane] += static_cast<double>(first[lane]) * static_cast<double>(second[lane]);
          }
        }
      }
      sums[block] = std::accumulate(lanes.begin(), lanes.end(), 0.0);
    });
    return std::accumulate(sums.begin(), sums.end(), 0.0);
  }

  void write(std::span<const float> values, Array& array) override {
    for_each_value(array, [&](Real& own, Index index) { own = values[index]; });
  }

  void read(const Array& array, std::span<float> values) override {
    for_each_value(array, [&](Real own, Index index) { values[index] = static_cast<float>(own); });
  }

 private:
  [[nodiscard]] std::shared_ptr<void> allocate(Index bytes) override { return {allocate_aligned(bytes), free_aligned}; }

  void copy_in(std::span<const std::byte> bytes, void* memory) override {
    std::ranges::copy(bytes, static_cast<std::byte*>(memory));
  }

  static Index block_places(const Layout& layout) {
    constexpr Index block_values = 8192;
    return divide_up(block_values, layout.chunks().front().width);
  }

  /// Calls task(its number, chunk, places) for blocks that stay in the cache while they are turned.
  template <class Task>
  void for_each_block(const Layout& layout, Task task) const {
    constexpr Index thread_values = 1 << 16;
    const Index places = block_places(layout);
    const Index blocks = divide_up(layout.places(), places);
    const ThreadLimit limit(static_cast<int>(std::clamp<Index>(layout.size() / thread_values, 1, threads_)));
    parallel_for(std::ssize(layout.chunks()) * blocks, [&](Index index) {
      const Index first = index % blocks * places;
      task(index, layout.chunks()[index / blocks], {first, std::min(first + places, layout.places())});
    });
  }

  /// Calls visit(a value of the array, its index in C order).
  template <class Visit>
  void for_each_value(const Array& array, Visit visit) const {
    const Layout& layout = array.layout();
    const std::span<const std::int32_t> elements = layout.element_of_place();
    for_each_block(layout, [&](Index /*block*/, const Chunk& chunk, Range places) {
      for (Index slice = chunk.slices.begin; slice < chunk.slices.end; ++slice) {
        Real* own = array.data<Real>() + layout.start(chunk) + (slice - chunk.slices.begin);
        const Index first = slice * layout.shape().ny * layout.shape().nx;
        for (Index place = places.begin; place < places.end; ++place) {
          if (const Index element = elements.empty() ? place : elements[place]; element >= 0) {
            visit(own[place * chunk.width], first + element);
          }
        }
      }
    });
  }

  int threads_;
};

}  // namespace

std::shared_ptr<Workspace> make_cpu_workspace(int threads) { return std::make_shared<HostWorkspace<float>>(threads); }

std::shared_ptr<Workspace> make_reference_workspace() { return std::make_shared<HostWorkspace<double>>(1); }

}  // namespace osem
