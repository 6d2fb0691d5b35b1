#include "recon/results/filter.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "data/physics/response.hpp"
#include "data/physics/smoothing.hpp"
#include "data/slices.hpp"
#include "data/support/error.hpp"
#include "data/support/limits.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

/// weights[k] is for each of the two neighbours at distance k. The mirrored line repeats, so farther taps fold back.
std::vector<double> half_kernel(double sigma, Index size) {
  sigma = std::min(sigma, reach_sigmas * static_cast<double>(size));  // Wider ones give the line's mean as well.
  const Index reach = size > 1 ? std::lround(reach_sigmas * sigma) : 0;
  const std::vector<double> gaussian = gaussian_weights(sigma, reach);
  std::vector<double> weights(std::min(reach, size) + 1);
  weights[0] = 1;
  double sum = 1;
  for (Index tap = 1; tap <= reach; ++tap) {
    const Index distance = std::min(tap % (2 * size), 2 * size - tap % (2 * size));
    weights[distance] += distance == 0 ? 2 * gaussian[tap] : gaussian[tap];
    sum += 2 * gaussian[tap];
  }
  std::ranges::for_each(weights, [&](double& weight) { weight /= sum; });
  return weights;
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
  const auto sigma_in = [&](std::optional<double> size_mm, const char* setting) {
    if (!(size_mm.value_or(0) > 0)) {
      throw InputError("{filter} is in mm, but the voxels' size is unknown: give ", setting);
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
    const Range run = clipped(asked, {0, shape.slices});
    if (run.size() <= 0) {
      continue;
    }
    float* first = image.values(run).data();
    parallel_for(run.size(), [&](Index z) {
      blur({first + z * slice_voxels, shape.ny, shape.nx, shape.nx}, along_y, along_x, Edge::mirror);
    });
    const std::vector<double> along_z = half_kernel(sigma_across_slices_, run.size());
    parallel_for(along_z.size() > 1 ? shape.ny : 0, [&](Index y) {
      blur({first + y * shape.nx, run.size(), slice_voxels, shape.nx}, along_z, {1}, Edge::mirror);
    });
  }
}

}  // namespace osem
