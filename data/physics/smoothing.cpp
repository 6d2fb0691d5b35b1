#include "data/physics/smoothing.hpp"

#include <algorithm>
#include <cmath>

#include "data/physics/response.hpp"
#include "data/slices.hpp"
#include "data/support/error.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

/// From the middle outwards, to 4 sigma or the line's length.
std::vector<double> gaussian_weights(double sigma, Index count) {
  std::vector<double> weights{1};
  for (Index tap = 1; tap < count && static_cast<double>(tap) <= 4 * sigma; ++tap) {
    weights.push_back(std::exp(-std::pow(static_cast<double>(tap) / sigma, 2) / 2));
  }
  return weights;
}

/// Blurs `count` values, `stride` apart.
void smooth_line(float* values, Index count, Index stride, const std::vector<double>& weights) {
  std::vector<float> line(count);
  for (Index index = 0; index < count; ++index) {
    line[index] = values[index * stride];
  }
  for (Index index = 0; index < count; ++index) {
    values[index * stride] = smoothed(line.data(), index, count, 1, weights.data(), std::ssize(weights));
  }
}

}  // namespace

ViewSmoothing::ViewSmoothing(const ScanShape& shape, Range active, const ScanGeometry& geometry, double fwhm_mm)
    : active_rows(clipped(active, {0, shape.slices})) {
  if (!(fwhm_mm >= 0 && std::isfinite(fwhm_mm))) {
    throw InputError("the scatter's smoothing is ", fwhm_mm, " mm: give a FWHM of 0 or more");
  }
  const double bin_size_mm = geometry.bin_size_mm.value_or(0);
  const double row_size_mm = geometry.slice_size_mm.value_or(shape.slices == 1 ? bin_size_mm : 0);
  if (!(bin_size_mm > 0 && row_size_mm > 0)) {
    throw InputError(
        "smoothing the scatter needs the scan's bin_size_mm and slice_size_mm: give them, or do not smooth");
  }
  along_row = gaussian_weights(fwhm_mm / fwhm_per_sigma / bin_size_mm, shape.bins);
  across_rows = gaussian_weights(fwhm_mm / fwhm_per_sigma / row_size_mm, shape.slices);
}

void ViewSmoothing::apply(const ScanShape& shape, std::span<float> values) const {
  const Index row_stride = shape.views * shape.bins;
  parallel_for(shape.slices > 0 ? shape.views : 0, [&](Index view) {
    float* corner = &values[view * shape.bins];
    for (Index row = 0; row < shape.slices; ++row) {
      smooth_line(corner + row * row_stride, shape.bins, 1, along_row);
    }
    for (Index bin = 0; bin < shape.bins; ++bin) {
      smooth_line(corner + bin, shape.slices, row_stride, across_rows);
    }
  });
}

Range ViewSmoothing::rows_read(Range rows) const {
  const Index reach = std::ssize(across_rows) - 1;
  return clipped({rows.begin - reach, rows.end + reach}, active_rows);
}

}  // namespace osem
