#include "io/report/fit.hpp"

#include <algorithm>

#include "data/model.hpp"
#include "data/support/validity.hpp"

namespace osem {
namespace {

constexpr Index most_bins_in_page = Index{1} << 22;

/// Whole sinograms of fewer rows show more than coarse ones of every row.
report::Steps sample_steps(const ImageShape& shape, Index room) {
  constexpr Index fewest_rows = 16;
  const Index rows = std::max(fewest_rows, room / (shape.ny * shape.nx));
  return report::steps_to_fit(shape, room, {.slices = divide_up(shape.slices, rows)});
}

}  // namespace

Fit compare_counts(std::string name, const Scan& scan, std::span<const float> projected,
                   std::span<const float> normalization, Index first_row, Index fits_in_page) {
  const auto [rows, views, bins] = scan.shape();
  check_size("the estimated counts", projected.size(), scan.shape().size());
  check_size("/normalization", normalization.size(), views * bins);
  const report::Steps steps = sample_steps({rows, views, bins}, most_bins_in_page / std::max<Index>(1, fits_in_page));
  const ImageShape sample = steps.of({rows, views, bins});
  Fit fit{std::move(name), Image(sample, 0.0F), Image(sample, 0.0F), steps, first_row};
  const ScanSpans spans = scan.spans();
  for (Index line = 0; line < rows * views; ++line) {
    const Index row = line / views;
    const Index view = line % views;
    const bool sampled = row % steps.slices == 0 && view % steps.in_slice == 0;
    for (Index bin = 0; bin < bins; ++bin) {
      const Index index = line * bins + bin;
      const bool live = is_live(normalization[view * bins + bin]) &&
                        (spans.slice_normalization.empty() || is_live(spans.slice_normalization[index]));
      const float measured = spans.counts[index];
      const float additive = spans.additive.empty() ? 0 : spans.additive[index];
      const float estimated = std::max(0.0F, projected[index] + additive);
      if (live) {
        fit.measured_total += measured;
        fit.estimated_total += estimated;
        fit.additive_total += additive;
      }
      if (live && estimated >= 1) {
        const double excess = double{measured} - estimated;
        fit.chi_square += excess * excess / estimated;
        ++fit.chi_square_bins;
      }
      if (sampled && bin % steps.in_slice == 0) {
        fit.measured.at(row / steps.slices, view / steps.in_slice, bin / steps.in_slice) = measured;
        fit.estimated.at(row / steps.slices, view / steps.in_slice, bin / steps.in_slice) = live ? estimated : -1;
      }
    }
  }
  return fit;
}

}  // namespace osem
