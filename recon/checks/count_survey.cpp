#include "recon/checks/count_survey.hpp"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <functional>

#include "data/model.hpp"

namespace osem {
namespace {

constexpr Index most_bands = 8;

float usable(float count) { return count > 0 && count <= FLT_MAX ? count : 0; }

/// Positive floats are ordered as their bits are, and a minimum of integers vectorises. Less 1, a zero is the largest.
float least_above_zero(std::span<const float> counts) {
  auto least = std::bit_cast<std::uint32_t>(FLT_MAX) - 1;
  for (const float count : counts) {
    least = std::min(least, std::bit_cast<std::uint32_t>(count) - 1);
  }
  return std::bit_cast<float>(least + 1);
}

/// For a sample of the counts. It is a prime, so that it falls on every bin and view.
std::size_t sample_stride(std::span<const float> counts) { return counts.size() > 50'000 ? 37 : 1; }

float least_difference(std::span<const float> counts) {
  float least = FLT_MAX;
  for (std::size_t index = 1; index < counts.size(); index += sample_stride(counts)) {
    const float difference = std::abs(usable(counts[index]) - usable(counts[index - 1]));
    least = difference > 0 ? std::min(least, difference) : least;
  }
  return least;
}

bool are_multiples(std::span<const float> counts, float unit) {
  for (std::size_t index = 0; index < counts.size(); index += sample_stride(counts)) {
    const float multiple = usable(counts[index]) / unit;
    if (multiple > 1e6F || std::abs(multiple - std::rint(multiple)) > 0.1F) {
      return false;
    }
  }
  return true;
}

double sum_live(std::span<const float> values, std::span<const float> normalization) {
  double sum = 0;
  for (std::size_t bin = 0; bin < values.size(); ++bin) {
    sum += normalization.empty() || is_live(normalization[bin]) ? usable(values[bin]) : 0;
  }
  return sum;
}

/// Counts times normalization, and a straight line across dead bins. Returns whether any bin is live.
bool normalise(std::span<const float> counts, std::span<const float> normalization, std::span<float> line) {
  Index last = -1;
  for (Index bin = 0; bin < std::ssize(line); ++bin) {
    if (!is_live(normalization[bin])) {
      continue;
    }
    line[bin] = usable(counts[bin] * normalization[bin]);
    for (Index dead = last + 1; dead < bin; ++dead) {
      const float share = static_cast<float>(dead - last) / static_cast<float>(bin - last);
      line[dead] = last < 0 ? line[bin] : std::lerp(line[last], line[bin], share);
    }
    last = bin;
  }
  std::ranges::fill(line.subspan(last + 1), last < 0 ? 0 : line[last]);
  return last >= 0;
}

/// Adds the line to both sums, and returns its total.
double spread(std::span<const float> line, double* frame, double* sinogram) {
  double total = 0;
#pragma omp simd reduction(+ : total)
  for (std::size_t bin = 0; bin < line.size(); ++bin) {
    const double count = usable(line[bin]);
    frame[bin] += count;
    sinogram[bin] += count;
    total += count;
  }
  return total;
}

template <class Value>
void add_to(std::vector<Value>& sums, std::span<const Value> more) {
  sums.resize(std::max(sums.size(), more.size()));
  std::ranges::transform(more, sums, sums.begin(), std::plus{});
}

}  // namespace

CountSurvey::CountSurvey(const ScanShape& scan_shape)
    : shape(scan_shape),
      bands(std::clamp<Index>(shape.slices / 4, 1, most_bands)),
      frame(shape.slices * shape.bins),
      sinograms(bands * shape.views * shape.bins),
      profiles(shape.slices * shape.views),
      counts(profiles.size()),
      live_lines(shape.views) {}

void CountSurvey::add(Index first_row, const ScanSpans& piece) {
  const float least = least_above_zero(piece.counts);
  quantum = std::min({quantum, least, least_difference(piece.counts)});
  counted = counted && (are_multiples(piece.counts, 1) || are_multiples(piece.counts, least));
  for (std::size_t index = 1; !counted && index + 1 < piece.counts.size(); ++index) {
    if (piece.counts[index - 1] == 0 && piece.counts[index + 1] == 0 && usable(piece.counts[index]) > 0) {
      lone_counts += piece.counts[index];
      ++lone_bins;
    }
  }
  if (!piece.additive.empty()) {
    additive.resize(counts.size());
  }
  std::vector<float> normalised(shape.bins);
  for (Index line = 0; line < std::ssize(piece.counts) / shape.bins; ++line) {
    const auto part = [&](std::span<const float> all) {
      return all.empty() ? all : all.subspan(line * shape.bins, shape.bins);
    };
    const Index row = first_row + line / shape.views;
    const Index view = line % shape.views;
    const Index entry = row * shape.views + view;
    const std::span<const float> stored = part(piece.counts);
    const std::span<const float> normalization = part(piece.slice_normalization);
    if (!normalization.empty() && !normalise(stored, normalization, normalised)) {
      continue;
    }
    const Index band = row * bands / shape.slices;
    const double total = spread(normalization.empty() ? stored : std::span<const float>(normalised),
                                &frame[row * shape.bins], &sinograms[(band * shape.views + view) * shape.bins]);
    profiles[entry] += total;
    counts[entry] += normalization.empty() ? total : sum_live(stored, normalization);
    if (!piece.additive.empty()) {
      additive[entry] += sum_live(part(piece.additive), normalization);
    }
    ++live_lines[view];
  }
}

void CountSurvey::add(const CountSurvey& other) {
  add_to<double>(frame, other.frame);
  add_to<double>(sinograms, other.sinograms);
  add_to<double>(profiles, other.profiles);
  add_to<double>(counts, other.counts);
  add_to<double>(additive, other.additive);
  add_to<Index>(live_lines, other.live_lines);
  quantum = std::min(quantum, other.quantum);
  counted = counted && other.counted;
  lone_counts += other.lone_counts;
  lone_bins += other.lone_bins;
}

double CountSurvey::event() const {
  constexpr Index telling_bins = 50;
  return counted || lone_bins < telling_bins ? quantum : lone_counts / static_cast<double>(lone_bins);
}

std::vector<double> CountSurvey::view_across(Index view) const {
  std::vector<double> sums;
  for (Index band = 0; band < bands; ++band) {
    add_to(sums, sinogram_line(band, view));
  }
  return sums;
}

std::vector<double> CountSurvey::view_along(Index view, Range rows) const {
  std::vector<double> sums(rows.size());
  for (Index row = rows.begin; row < rows.end; ++row) {
    sums[row - rows.begin] = profiles[row * shape.views + view];
  }
  return sums;
}

}  // namespace osem
