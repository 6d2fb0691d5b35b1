#include "recon/count_balance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/model.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

/// For each row, the sum over its live bins of term(index in the scan).
template <class Term>
std::vector<double> sum_live_bins(const ScanForm& form, const ScanSpans& scan, Term term) {
  const auto [rows, views, bins] = form.layout.shape();
  const Index sinogram = views * bins;
  std::vector<double> sums(rows);
  parallel_for(std::ssize(sums), [&](Index row) {
    double sum = 0;
    for (Index bin = 0; bin < sinogram; ++bin) {
      const Index index = row * sinogram + bin;
      const double uses = form.uses.empty() ? 1 : form.uses[bin];
      if (uses > 0 && (scan.slice_normalization.empty() || is_live(scan.slice_normalization[index]))) {
        sum += uses * term(index);
      }
    }
    sums[row] = sum;
  });
  return sums;
}

double sum_of(const std::vector<double>& rows) { return std::accumulate(rows.begin(), rows.end(), 0.0); }

}  // namespace

double total_counts(const Operator& model, std::span<const ScanSpans> scans) {
  double total = 0;
  for (std::size_t index = 0; index < scans.size(); ++index) {
    total +=
        sum_of(sum_live_bins(model.scans()[index], scans[index], [&](Index bin) { return scans[index].counts[bin]; }));
  }
  return total;
}

std::vector<double> net_counts(const Operator& model, std::span<const ScanSpans> scans) {
  std::vector<double> slices(model.image().shape().slices);
  for (std::size_t index = 0; index < scans.size(); ++index) {
    const ScanForm& form = model.scans()[index];
    const ScanSpans& scan = scans[index];
    const std::vector<double> counts = sum_live_bins(form, scan, [&](Index bin) { return scan.counts[bin]; });
    const std::vector<double> additive = scan.additive.empty()
                                             ? std::vector<double>(counts.size())
                                             : sum_live_bins(form, scan, [&](Index bin) { return scan.additive[bin]; });
    for (std::size_t row = 0; row < counts.size(); ++row) {
      const Index slice = std::llround(form.first_slice + static_cast<double>(row) * form.slices_per_row);
      slices[std::clamp<Index>(slice, 0, std::ssize(slices) - 1)] +=
          counts[row] - additive[row] - 2 * std::sqrt(additive[row]);
    }
  }
  return slices;
}

double log_likelihood(Operator& model, std::span<const ScanSpans> scans, const Array& x) {
  const std::vector<Array> projected = model.project(x);
  double total = 0;
  for (std::size_t index = 0; index < scans.size(); ++index) {
    const ScanSpans& scan = scans[index];
    const Buffer<float> projections = projected[index].read();
    total += sum_of(sum_live_bins(model.scans()[index], scan, [&](Index bin) {
      const double expected = static_cast<double>(projections[bin]) + (scan.additive.empty() ? 0 : scan.additive[bin]);
      return expected > smallest_expected_counts ? scan.counts[bin] * std::log(expected) - expected : 0;
    }));
  }
  return total;
}

}  // namespace osem
