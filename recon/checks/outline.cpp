#include "recon/checks/outline.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace osem {
namespace {

/// Each pass of [1 2 1] adds a half to the variance, to a sigma of a 64th of the length, within 1 to 3 steps.
void smooth_line(std::vector<double>& line) {
  const double sigma = std::clamp(static_cast<double>(line.size()) / 64, 1.0, 3.0);
  std::vector<double> padded(line.size() + 2);
  for (Index pass = 0; pass < std::lround(2 * sigma * sigma); ++pass) {
    std::ranges::copy(line, padded.begin() + 1);
    padded.front() = line.front();
    padded.back() = line.back();
    for (std::size_t index = 0; index < line.size(); ++index) {
      line[index] = (padded[index] + 2 * padded[index + 1] + padded[index + 2]) / 4;
    }
  }
}

/// Whether the lines hold more than noise about a level: neighbours are more alike than others, or a few values stand
/// far above the rest.
bool has_features(std::span<const double> counts, Index lines) {
  const Index length = std::ssize(counts) / lines;
  double levels = 0;
  double deviations = 0;
  double steps = 0;
  for (Index start = 0; start < std::ssize(counts); start += length) {
    const std::span<const double> line = counts.subspan(start, length);
    const double mean = std::reduce(line.begin(), line.end()) / static_cast<double>(length);
    levels += mean * mean * static_cast<double>(length);
    for (Index index = 0; index < length; ++index) {
      deviations += (line[index] - mean) * (line[index] - mean);
      const double step = line[index] - line[std::max<Index>(0, index - 1)];
      steps += step * step / 2;
    }
  }
  const double beyond_chance = 1 + 4 / std::sqrt(static_cast<double>(counts.size()));
  return deviations > 1e-8 * levels && (deviations > beyond_chance * steps || deviations > levels);
}

float dot_product(const float* first, const float* second, Index size) {
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Index index = 0; index < size; ++index) {
    sum += first[index] * second[index];
  }
  return sum;
}

/// The sum of the squares before each index.
std::vector<double> running_squares(const std::vector<float>& values) {
  std::vector<double> sums(values.size() + 1);
  for (std::size_t index = 0; index < values.size(); ++index) {
    sums[index + 1] = sums[index] + values[index] * values[index];
  }
  return sums;
}

}  // namespace

Outline::Outline(std::span<const double> counts, Index lines) : lines_(lines) {
  const Index length = std::ssize(counts) / lines;
  slopes_.resize(std::max<Index>(0, length - 2) * lines);
  if (slopes_.empty() || !has_features(counts, lines)) {
    return;
  }
  std::vector<double> slopes(slopes_.size());
  for (Index line = 0; line < lines; ++line) {
    std::vector<double> roots(counts.begin() + line * length, counts.begin() + (line + 1) * length);
    smooth_line(roots);
    std::ranges::transform(roots, roots.begin(), [](double count) { return std::sqrt(count); });
    for (Index index = 0; index < length - 2; ++index) {
      slopes[index * lines + line] = roots[index + 2] - roots[index];
    }
  }
  const double squares = std::inner_product(slopes.begin(), slopes.end(), slopes.begin(), 0.0);
  const double scale = squares > 0 ? 1 / std::sqrt(squares) : 0;
  std::ranges::transform(slopes, slopes_.begin(), [scale](double slope) {
    return std::abs(slope * scale) < 1e-9 ? 0 : static_cast<float>(slope * scale);  // Denormal products are slow.
  });
}

Outline Outline::mirrored() const {
  Outline mirror = *this;
  const Index size = std::ssize(slopes_);
  for (Index start = 0; start < size; start += lines_) {
    std::transform(slopes_.begin() + start, slopes_.begin() + start + lines_,
                   mirror.slopes_.begin() + (size - lines_ - start), std::negate{});
  }
  return mirror;
}

Match::Match(const Outline& moved, const Outline& fixed, Index reach) : Match(reach) {
  // A shift gains nothing by leaving more than this out of the overlap.
  constexpr double least_squares = 1;
  const std::vector<double> moved_squares = running_squares(moved.slopes_);
  const std::vector<double> fixed_squares = running_squares(fixed.slopes_);
  for (Index shift = -reach; shift <= reach; ++shift) {
    const Index from = std::max<Index>(0, shift) * moved.lines_;
    const Index onto = std::max<Index>(0, -shift) * moved.lines_;
    const Index size = std::ssize(moved.slopes_) - from - onto;
    double squares = 0;
    if (size > 0) {
      products_[shift + reach] = dot_product(&moved.slopes_[from], &fixed.slopes_[onto], size);
      squares = moved_squares[from + size] - moved_squares[from] + fixed_squares[onto + size] - fixed_squares[onto];
    }
    squares_[shift + reach] = std::max(squares, least_squares);
  }
}

void Match::add(const Match& other) {
  std::ranges::transform(products_, other.products_, products_.begin(), std::plus{});
  std::ranges::transform(squares_, other.squares_, squares_.begin(), std::plus{});
}

double Match::agreement(Index shift) const {
  return std::abs(shift) <= reach_ && squares_[shift + reach_] > 0
             ? 2 * products_[shift + reach_] / squares_[shift + reach_]
             : 0;
}

Match::Peak Match::best() const {
  Index top = 0;
  for (Index shift = -reach_; shift <= reach_; ++shift) {
    top = agreement(shift) > agreement(top) ? shift : top;
  }
  const double rise = agreement(top + 1) - agreement(top - 1);
  const double bend = 2 * agreement(top) - agreement(top - 1) - agreement(top + 1);
  if (std::abs(top) == reach_ || bend <= 0) {
    return {static_cast<double>(top), 0};
  }
  return {static_cast<double>(top) + rise / (2 * bend), agreement(top) + rise * rise / (8 * bend)};
}

}  // namespace osem
