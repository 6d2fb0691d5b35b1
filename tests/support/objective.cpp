#include "tests/support/objective.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <utility>
#include "projector/backend.hpp"
#include "projector/projection.hpp"

namespace osem::testing {
namespace {

struct Element {
  Index index;
  double weight;
};

std::vector<Element> neighbours(const Prior& prior, const ImageShape& shape, Index voxel) {
  std::vector<Element> found;
  for (Index other = 0; other < shape.size(); ++other) {
    const auto dx = static_cast<double>(other % shape.nx - voxel % shape.nx);
    const Index dy = other / shape.nx % shape.ny - voxel / shape.nx % shape.ny;
    const Index dz = other / (shape.nx * shape.ny) - voxel / (shape.nx * shape.ny);
    if (other != voxel && std::abs(dx) <= 1 && std::abs(dy) <= 1 && std::abs(dz) <= 1) {
      const double distance_mm = std::hypot(dx * prior.voxel_size_mm, static_cast<double>(dy) * prior.voxel_size_mm,
                                            static_cast<double>(dz) * prior.slice_size_mm);
      found.push_back({other, prior.voxel_size_mm / distance_mm});
    }
  }
  return found;
}

/// The terms of R that a voxel is in, if its value is `a`.
double own_terms(const Prior& prior, const std::vector<Element>& around, const std::vector<double>& image, double a) {
  double sum = 0;
  for (const auto& [index, weight] : around) {
    if (const double b = image[index]; a >= 0 && b >= 0) {
      const double divisor = prior.kind == PriorKind::rdp ? a + b + prior.gamma * std::abs(a - b) + 1e-10 : 2;
      sum += weight * (a - b) * (a - b) / divisor;
    }
  }
  return sum;
}

/// Golden-section search for the top of a concave function.
template <class Function>
double find_top(Function value, double low, double high) {
  const double share = (std::sqrt(5.0) - 1) / 2;
  double left = high - share * (high - low);
  double right = low + share * (high - low);
  double left_value = value(left);
  double right_value = value(right);
  for (int step = 0; step < 36; ++step) {
    if (left_value < right_value) {
      low = std::exchange(left, right);
      right = low + share * (high - low);
      left_value = std::exchange(right_value, value(right));
    } else {
      high = std::exchange(right, left);
      left = high - share * (high - low);
      right_value = std::exchange(left_value, value(left));
    }
  }
  return (low + high) / 2;
}

/// The non-zero elements of each column of A.
std::vector<std::vector<Element>> matrix_columns(const Tables& tables, const ScanSpans& scan, const ImageShape& shape) {
  const auto projector =
      make_projector(tables, Subsets::interleaved(tables.shape().views, 1), {.backend = Backend::reference});
  std::vector<std::vector<Element>> columns(shape.size());
  for (Index voxel = 0; voxel < shape.size(); ++voxel) {
    Image point(shape, 0.0F);
    point.values()[voxel] = 1;
    const Buffer<float> column = forward_project(*projector, point, scan.slice_normalization, scan.attenuation.map);
    for (Index bin = 0; bin < std::ssize(column); ++bin) {
      if (column[bin] > 0) {
        columns[voxel].push_back({bin, column[bin]});
      }
    }
  }
  return columns;
}

}  // namespace

double prior_value(const Prior& prior, const ImageShape& shape, const std::vector<double>& image) {
  double sum = 0;
  for (Index voxel = 0; voxel < shape.size(); ++voxel) {
    sum += own_terms(prior, neighbours(prior, shape, voxel), image, image[voxel]);
  }
  return sum / 2;  // Each pair was met twice.
}

Image find_optimum(const Tables& tables, const Scan& scan, const Prior& prior, const Image* mask) {
  const ImageShape shape{scan.shape().slices, tables.shape().ny, tables.shape().nx};
  const ScanSpans measured = scan.spans();
  const std::vector<std::vector<Element>> columns = matrix_columns(tables, measured, shape);
  const double start = std::ranges::max(measured.counts);
  std::vector<double> expected(measured.additive.begin(), measured.additive.end());
  expected.resize(measured.counts.size());
  std::vector<double> image(shape.size(), 0);
  const auto set = [&](Index voxel, double value) {
    for (const auto& [bin, weight] : columns[voxel]) {
      expected[bin] += weight * (value - image[voxel]);
    }
    image[voxel] = value;
  };
  std::vector<Index> support;
  for (Index voxel = 0; voxel < shape.size(); ++voxel) {
    if (mask == nullptr || mask->values()[voxel] > 0) {
      support.push_back(voxel);
      set(voxel, start);
    } else {
      image[voxel] = -1;
    }
  }

  for (int sweep = 0; sweep < 5000; ++sweep) {
    const double largest = std::ranges::max(image);
    double change = 0;
    for (const Index voxel : support) {
      const std::vector<Element> around = neighbours(prior, shape, voxel);
      const auto objective = [&](double value) {
        double sum = -prior.beta * own_terms(prior, around, image, value);
        for (const auto& [bin, weight] : columns[voxel]) {
          const double more = weight * (value - image[voxel]);
          sum += (measured.counts[bin] > 0 ? measured.counts[bin] * std::log1p(more / expected[bin]) : 0) - more;
        }
        return sum;
      };
      // Never dropping below half keeps groups of voxels from sticking together at the RDP's corner at 0.
      const double best = find_top(objective, image[voxel] / 2, 2 * largest);
      change = std::max(change, std::abs(best - image[voxel]));
      set(voxel, best);
    }
    if (change < 1e-5 * largest) {
      Image optimum(shape, 0.0F);
      std::ranges::transform(image, optimum.values().begin(),
                             [](double value) { return static_cast<float>(std::max(value, 0.0)); });
      return optimum;
    }
  }
  throw std::runtime_error("the tests' optimiser did not converge");
}

}  // namespace osem::testing
