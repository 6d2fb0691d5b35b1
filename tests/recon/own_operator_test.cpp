// A scanner that the library has never heard of gets OS-EM, a prior and the bootstrap from `forward` and `back` alone.
#include <cmath>

#include "data/support/moments.hpp"
#include "recon/bootstrap.hpp"
#include "tests/support/backends.hpp"

namespace osem::testing {
namespace {

constexpr ImageShape shape{3, 1, 8};

/// Bin d of view p counts twice voxel d, and once the voxel p + 1 further on. Each view is a subset.
class Pairs final : public Operator {
 public:
  explicit Pairs(Workspace& workspace) : Operator(workspace, Layout(shape), {{Layout(ScanShape{3, 2, 8})}}, 2) {}

  void forward(Index view, const Array& x, std::span<Array> y) override {
    const Buffer<float> image = x.read();
    Buffer<float> scan = y[0].read();
    for (Index voxel = 0; voxel < shape.size(); ++voxel) {
      scan[bin(voxel, view)] = 2 * image[voxel] + image[other(voxel, view)];
    }
    y[0].write(scan);
  }

  void back(Index view, std::span<const Array> y, Array& x) override {
    const Buffer<float> scan = y[0].read();
    Buffer<float> image = x.read();
    for (Index voxel = 0; voxel < shape.size(); ++voxel) {
      image[voxel] += 2 * scan[bin(voxel, view)];
      image[other(voxel, view)] += scan[bin(voxel, view)];
    }
    x.write(image);
  }

 private:
  static Index bin(Index voxel, Index view) { return (voxel / 8 * 2 + view) * 8 + voxel % 8; }
  static Index other(Index voxel, Index view) { return voxel / 8 * 8 + (voxel + view + 1) % 8; }
};

BACKEND_TEST(own_operator, "an operator of one's own reconstructs with OS-EM, a prior and the bootstrap") {
  const auto model = std::make_shared<Pairs>(*make_workspace({.backend = backend}));
  const Buffer<float> truth = random_values(shape.size(), 1, 500, 1500);
  const Scan scan({3, 2, 8}, {model->project({model->workspace(), model->image(), truth}).front().read()});
  const Problem problem(model, {&scan, 1});
  CHECK(worst_slice_error(reconstruct(problem, {.iterations = 60}).image.values(), truth, 3) < 1e-3);

  const auto variance = [](std::span<const float> x) { return dot(x, x) / 24 - std::pow(sum(x) / 24, 2); };
  const Image smooth =
      reconstruct(problem, {.iterations = 60, .algorithm = Algorithm::bsrem, .prior{PriorKind::rdp, 1}}).image;
  CHECK(variance(smooth.values()) < variance(truth) / 2);
  CHECK(sum(smooth.values()) == Approx(sum(truth)).epsilon(0.02));

  // The last subset decides the total, and its counts are three times that.
  Bootstrap bootstrap(problem, {.iterations = 2}, 7);
  RunningMoments totals(1);
  while (totals.count() < 200) {
    totals.add(Buffer<float>{static_cast<float>(sum(bootstrap.replicate(totals.count()).values()))});
  }
  CHECK(totals.standard_deviations()[0] == Approx(std::sqrt(sum(truth) / 3)).epsilon(0.15));
}

}  // namespace
}  // namespace osem::testing
