#include "recon/results/filter.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "data/physics/response.hpp"
#include "data/support/error.hpp"
#include "data/support/limits.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

constexpr double reach_sigmas = 4;

/// The index within a line of `size` that a place in its endless mirrored copies shows.
Index mirrored(Index place, Index size) {
  const Index in_period = place - divide_down(place, 2 * size) * 2 * size;
  return in_period < size ? in_period : 2 * size - 1 - in_period;
}

/// weights[k] is for each of the two neighbours at distance k. The mirrored line repeats, so farther taps fold back.
std::vector<double> half_kernel(double sigma, Index size) {
  sigma = std::min(sigma, reach_sigmas * static_cast<double>(size));  // Wider ones give the line's mean as well.
  const Index reach = size > 1 ? std::lround(reach_sigmas * sigma) : 0;
  std::vector<double> weights(std::min(reach, size) + 1);
  weights[0] = 1;
  double sum = 1;
  for (Index tap = 1; tap <= reach; ++tap) {
    const double weight = std::exp(-0.5 * std::pow(static_cast<double>(tap) / sigma, 2));
    const Index distance = std::min(tap % (2 * size), 2 * size - tap % (2 * size));
    weights[distance] += distance == 0 ? 2 * weight : weight;
    sum += 2 * weight;
  }
  std::ranges::for_each(weights, [&](double& weight) { weight /= sum; });
  return weights;
}

/// sums = the weighted sum of the rows that row_at(offset) points to. In double, the faint background that OS-EM
/// leaves makes no denormal products, which are slow.
template <class RowAt>
void sum_rows(const std::vector<double>& weights, RowAt row_at, std::span<double> sums) {
  const double* middle = row_at(0);
  std::transform(middle, middle + sums.size(), sums.begin(),
                 [weight = weights[0]](double value) { return weight * value; });
  for (Index tap = 1; tap < std::ssize(weights); ++tap) {
    const double weight = weights[tap];
    const double* before = row_at(-tap);
    const double* after = row_at(tap);
    for (std::size_t x = 0; x < sums.size(); ++x) {
      sums[x] += weight * (before[x] + after[x]);
    }
  }
}

/// Rows of an image that are evenly spaced in memory: a slice, or one row of each slice.
struct Sheet {
  float* first;
  Index rows;
  Index stride;
  Index width;
};

void filter_sheet(const Sheet& sheet, const std::vector<double>& across_rows, const std::vector<double>& along_rows) {
  const Index width = sheet.width;
  Buffer<double> copy(sheet.rows * width);
  for (Index row = 0; row < sheet.rows; ++row) {
    std::copy_n(sheet.first + row * sheet.stride, width, &copy[row * width]);
  }
  const Index margin = std::ssize(along_rows) - 1;
  Buffer<double> padded(width + 2 * margin);
  Buffer<double> sums(width);
  const std::span<double> line(&padded[margin], width);
  for (Index row = 0; row < sheet.rows; ++row) {
    const auto neighbour = [&](Index offset) { return &copy[mirrored(row + offset, sheet.rows) * width]; };
    sum_rows(across_rows, neighbour, line);
    std::reverse_copy(line.begin(), line.begin() + margin, padded.begin());
    std::reverse_copy(line.end() - margin, line.end(), padded.end() - margin);
    const auto shifted = [&](Index offset) { return line.data() + offset; };
    sum_rows(along_rows, shifted, sums);
    std::ranges::transform(sums, sheet.first + row * sheet.stride, [](double sum) { return static_cast<float>(sum); });
  }
}

}  // namespace

Index filter_reach(double fwhm_mm, double size_mm) {
  return std::lround(std::min(reach_sigmas * fwhm_mm / fwhm_per_sigma / size_mm, static_cast<double>(limits::slices)));
}

GaussianFilter::GaussianFilter(double fwhm_mm, const ImageShape& shape, std::optional<double> voxel_size_mm,
                               std::optional<double> slice_size_mm) {
  if (!(fwhm_mm >= 0 && std::isfinite(fwhm_mm))) {
    throw InputError("{filter} is ", fwhm_mm, " mm: give a FWHM of 0 or more");
  }
  const auto sigma_in = [&](std::optional<double> size_mm, const char* flag) {
    if (!(size_mm.value_or(0) > 0)) {
      throw InputError("{filter} is in mm, but the voxels' size is unknown: give ", flag);
    }
    return fwhm_mm / fwhm_per_sigma / size_mm.value_or(0);
  };
  if (fwhm_mm > 0) {
    sigma_in_slice_ = sigma_in(voxel_size_mm, "{voxel_size}");
    sigma_across_slices_ = shape.slices > 1 ? sigma_in(slice_size_mm, "{slice_size}") : 0;
  }
}

void GaussianFilter::apply(Image& image, std::span<const Range> runs) const {
  const ImageShape& shape = image.shape();
  const Index slice_voxels = shape.ny * shape.nx;
  const std::vector<double> along_x = half_kernel(sigma_in_slice_, shape.nx);
  const std::vector<double> along_y = half_kernel(sigma_in_slice_, shape.ny);
  for (const Range asked : runs) {
    const Range run{std::max<Index>(asked.begin, 0), std::min(asked.end, shape.slices)};
    if (run.size() <= 0) {
      continue;
    }
    float* first = image.values(run).data();
    parallel_for(run.size(), [&](Index z) {
      filter_sheet({first + z * slice_voxels, shape.ny, shape.nx, shape.nx}, along_y, along_x);
    });
    const std::vector<double> along_z = half_kernel(sigma_across_slices_, run.size());
    parallel_for(along_z.size() > 1 ? shape.ny : 0, [&](Index y) {
      filter_sheet({first + y * shape.nx, run.size(), slice_voxels, shape.nx}, along_z, {1});
    });
  }
}

void GaussianFilter::apply(Image& image) const {
  const Range all{0, image.shape().slices};
  apply(image, {&all, 1});
}

}  // namespace osem
