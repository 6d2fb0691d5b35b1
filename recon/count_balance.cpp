#include "recon/count_balance.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "data/model.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

/// In several running sums, so that no addition waits for the one before.
template <class Term>
double weighted_sum(std::span<const float> weights, Index first, Term term) {
  constexpr Index lanes = 8;
  const Index whole = std::ssize(weights) / lanes * lanes;
  const auto product = [&](Index bin) { return static_cast<double>(weights[bin]) * term(first + bin); };
  std::array<double, lanes> sums{};
  for (Index bin = 0; bin < whole; bin += lanes) {
    for (Index lane = 0; lane < lanes; ++lane) {
      sums[lane] += product(bin + lane);
    }
  }
  for (Index bin = whole; bin < std::ssize(weights); ++bin) {
    sums[0] += product(bin);
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

/// For each row, the sum over its live bins of term(index in the scan), which must be finite in the dead ones too.
template <class Term>
std::vector<double> sum_live_bins(const ScanForm& form, const ScanSpans& scan, Term term) {
  const ImageShape& shape = form.layout.shape();
  const Index sinogram = shape.ny * shape.nx;
  const std::vector<float> uses = form.uses.empty() ? std::vector<float>(sinogram, 1) : form.uses;
  std::vector<double> sums(shape.slices);
  parallel_for(shape.slices, [&](Index row) {
    std::vector<float> live(scan.slice_normalization.empty() ? 0 : sinogram);
    for (Index bin = 0; bin < std::ssize(live); ++bin) {
      live[bin] = is_live(scan.slice_normalization[row * sinogram + bin]) ? uses[bin] : 0;
    }
    sums[row] = weighted_sum(live.empty() ? uses : live, row * sinogram, term);
  });
  return sums;
}

auto looking_up(std::span<const float> values) {
  return [values](Index bin) { return values[bin]; };
}

double sum_of(const std::vector<double>& rows) { return std::accumulate(rows.begin(), rows.end(), 0.0); }

}  // namespace

double total_counts(const Operator& model, std::span<const ScanSpans> scans) {
  double total = 0;
  for (std::size_t index = 0; index < scans.size(); ++index) {
    total += sum_of(sum_live_bins(model.scans()[index], scans[index], looking_up(scans[index].counts)));
  }
  return total;
}

std::vector<double> net_counts(const Operator& model, std::span<const ScanSpans> scans) {
  std::vector<double> slices(model.image().shape().slices);
  for (std::size_t index = 0; index < scans.size(); ++index) {
    const ScanForm& form = model.scans()[index];
    const ScanSpans& scan = scans[index];
    const std::vector<double> counts = sum_live_bins(form, scan, looking_up(scan.counts));
    const std::vector<double> additive = scan.additive.empty() ? std::vector<double>(counts.size())
                                                               : sum_live_bins(form, scan, looking_up(scan.additive));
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
      const double count = scan.counts[bin];
      return expected > smallest_expected_counts && std::isfinite(expected)
                 ? (count == 0 ? 0 : count * std::log(expected)) - expected
                 : 0;
    }));
  }
  return total;
}

}  // namespace osem
