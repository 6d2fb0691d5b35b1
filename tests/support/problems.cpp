#include "tests/support/problems.hpp"

#include <cmath>
#include <cstring>
#include <limits>
#include <numbers>
#include <numeric>
#include <random>

#include <algorithm>
#include "data/physics/noise.hpp"
#include "projector/backend.hpp"
#include "projector/projection.hpp"

namespace osem::testing {
namespace {

Buffer<float> gaussian_rows(const TableShape& shape, Rows rows) {
  Buffer<float> lsf = rows == Rows::full_rank ? random_values(shape.lsf_rows * shape.lsf_length, 1, 0.8F, 1.2F)
                                              : Buffer<float>(shape.lsf_rows * shape.lsf_length, 1.0F);
  const Index centre = shape.lsf_length / 2;
  for (Index row = 0; row < shape.lsf_rows; ++row) {
    const double sigma = 1 + 1.3 * static_cast<double>(row) / static_cast<double>(shape.lsf_rows - 1);
    for (Index column = 0; column < shape.lsf_length; ++column) {
      const auto offset = static_cast<double>(std::abs(column - centre));
      const double peak = offset <= 7 ? std::exp(-offset * offset / (2 * sigma * sigma)) : 0;
      const double tail = rows == Rows::narrow ? 0 : 0.01 * std::exp(-offset / (25 * sigma));
      lsf[row * shape.lsf_length + column] *= static_cast<float>((peak + tail) / (2.5 * sigma));
    }
  }
  return lsf;
}

}  // namespace

Tables scanner_tables(Index n, Index views, Index bins, Rows rows, Index lsf_rows) {
  const TableShape shape{views, bins, n, n, lsf_rows, 3 * bins};
  TableArrays arrays{Buffer<std::int32_t>(views * n * n), Buffer<std::int32_t>(views * n * n),
                     gaussian_rows(shape, rows), random_values(views * bins, 2, 0.8F, 1.2F)};
  const auto width = static_cast<double>(bins);
  const auto position = [&](Index index) {
    return (static_cast<double>(index) - static_cast<double>(n - 1) / 2) * width / static_cast<double>(n);
  };
  for (Index view = 0; view < views; ++view) {
    const double angle = std::numbers::pi * static_cast<double>(view) / static_cast<double>(views);
    const double cosine = std::cos(angle);
    const double sine = std::sin(angle);
    for (Index voxel = 0; voxel < n * n; ++voxel) {
      const double x = position(voxel % n);
      const double y = position(voxel / n);
      const double depth = (y * cosine - x * sine) / (width * std::numbers::sqrt2) + 0.5;
      const Index index = view * n * n + voxel;
      arrays.u[index] = static_cast<std::int32_t>(std::lrint(depth * static_cast<double>(lsf_rows - 1)));
      arrays.s[index] =
          static_cast<std::int32_t>(shape.lsf_length / 2 - std::lrint(x * cosine + y * sine + (width - 1) / 2));
    }
  }
  return {shape, std::move(arrays)};
}

Tables scrambled_tables(std::uint64_t seed, Index most_taps) {
  std::mt19937_64 random(seed);
  const auto between = [&](Index lowest, Index highest) {
    return static_cast<std::int32_t>(lowest + random() % (highest - lowest + 1));
  };
  TableShape shape{between(11, 30), between(17, 70), between(1, 30), between(9, 30), between(3, 40), 0};
  shape.lsf_length = shape.bins + between(0, 2 * shape.bins);

  TableArrays arrays;
  arrays.lsf.assign(shape.lsf_rows * shape.lsf_length, 0.0F);
  for (Index row = 1; row < shape.lsf_rows; ++row) {
    const Index taps = between(1, std::min(most_taps, shape.lsf_length));
    std::ranges::copy(random_values(taps, random(), 0.01F, 1),
                      &arrays.lsf[row * shape.lsf_length + between(0, shape.lsf_length - taps)]);
  }
  for (Index index = 0; index < shape.views * shape.voxels(); ++index) {
    arrays.u.push_back(index % shape.voxels() == 0 ? 0 : between(0, shape.lsf_rows - 1));
    arrays.s.push_back(between(0, shape.lsf_length - shape.bins));
  }
  arrays.normalization = random_values(shape.views * shape.bins, random(), 0.5F, 2);
  for (const float dead : {0.0F, std::numeric_limits<float>::infinity(), std::nanf("")}) {
    for (int count = 0; count < 4; ++count) {
      arrays.normalization[between(0, shape.views * shape.bins - 1)] = dead;
    }
  }
  return {shape, std::move(arrays)};
}

Buffer<float> random_values(Index count, std::uint64_t seed, float lowest, float highest) {
  std::mt19937_64 random(seed);
  Buffer<float> values(count);
  for (float& value : values) {
    value = lowest + (highest - lowest) * static_cast<float>(random() >> 40U) * 0x1p-24F;
  }
  return values;
}

Image random_image(const Tables& tables, Index slices, std::uint64_t seed) {
  const ImageShape shape{slices, tables.shape().ny, tables.shape().nx};
  return {shape, random_values(shape.size(), seed)};
}

Buffer<float> random_counts(const Tables& tables, Index slices, std::uint64_t seed) {
  const auto projector = make_projector(tables, Subsets::interleaved(tables.shape().views, 1),
                                        {.backend = Backend::cpu, .slices = slices});
  Buffer<float> counts = forward_project(*projector, random_image(tables, slices, seed));
  add_poisson_noise(counts, seed);
  return counts;
}

Tables with_axial(const Tables& tables, Index taps) {
  TableShape shape = tables.shape();
  shape.axial_taps = taps;
  Buffer<float> axial = random_values(shape.lsf_rows * taps, 8, 0.05F, 1);
  for (Index row = 0; taps > 0 && row < shape.lsf_rows; ++row) {
    std::fill_n(&axial[row * taps], row % (taps / 2 + 1), 0.0F);
    std::fill_n(axial.rbegin() + row * taps, row * 3 % (taps / 2 + 1), 0.0F);
  }
  return Tables::from_spans(shape, {tables.u(), tables.s(), tables.lsf(), tables.normalization(), axial});
}

std::shared_ptr<const AttenuationMap> random_attenuation(const Tables& tables, Index slices, std::uint64_t seed) {
  const TableShape& shape = tables.shape();
  Image mu = random_image(tables, slices, seed);
  for (std::size_t index = 0; index < mu.values().size(); ++index) {
    const auto voxel = static_cast<Index>(index) % shape.voxels();
    mu.values()[index] *= voxel % shape.nx < 2 || (shape.ny > 3 && voxel / shape.nx >= shape.ny - 3) ? 0.0F : 0.3F;
  }
  ScanGeometry geometry;
  for (int view = 0; view < shape.views; ++view) {
    geometry.angles_deg.push_back(view < 8 ? 45 * view : 37.3 * view);
    geometry.radius_mm.push_back(view % 3 == 0 ? 20 : 300);
  }
  return std::make_shared<AttenuationMap>(std::move(mu), 4, geometry);
}

Scan make_scan(const Tables& tables, ScanArrays arrays) {
  const TableShape& shape = tables.shape();
  const Index slices = static_cast<Index>(arrays.counts.size()) / (shape.views * shape.bins);
  return {{slices, shape.views, shape.bins}, std::move(arrays)};
}

Buffer<float> noisy(Buffer<float> means, std::uint64_t seed) {
  add_poisson_noise(means, seed);
  return means;
}

Buffer<float> scaled(Buffer<float> values, float factor) {
  std::ranges::transform(values, values.begin(), [&](float value) { return value * factor; });
  return values;
}

Image cylinder(Index slices, Index side, float value, float hot) {
  Image image({slices, side, side}, 0.0F);
  const auto centred = [&](Index index) {
    return (static_cast<double>(index % side) + 0.5) / static_cast<double>(side) - 0.5;
  };
  for (Index index = 0; index < image.shape().size(); ++index) {
    const double x = centred(index);
    const double y = centred(index / side);
    image.values()[index] = std::hypot(x - 0.12, y) < 0.15 ? hot : std::hypot(x, y) < 0.4 ? value : 0;
  }
  return image;
}

double sum(std::span<const float> values) { return std::accumulate(values.begin(), values.end(), 0.0); }

double dot(std::span<const float> left, std::span<const float> right) {
  return std::inner_product(left.begin(), left.end(), right.begin(), 0.0, std::plus{}, std::multiplies<double>{});
}

bool same_bits(std::span<const float> left, std::span<const float> right) {
  return left.size() == right.size() && std::memcmp(left.data(), right.data(), left.size_bytes()) == 0;
}

}  // namespace osem::testing
