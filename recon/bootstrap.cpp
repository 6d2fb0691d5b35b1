#include "recon/bootstrap.hpp"

#include <cmath>
#include <limits>

#include <utility>
#include "data/slices.hpp"
#include "data/support/limits.hpp"
#include "data/support/validity.hpp"
#include "projector/resampler.hpp"
#include "projector/steps.hpp"
#include "recon/solver.hpp"

namespace osem {
namespace {

constexpr Index most_numbers = std::numeric_limits<std::uint16_t>::max();

void check_number(const char* name, Index number, Index end) {
  if (number < 0 || number >= end) {
    throw InputError("the bootstrap's ", name, " is ", number, ": it must be from 0 to ", end - 1);
  }
}

/// The rows of the windows that the estimate for these rows is made from.
Range rows_needed(const ScatterWindows& windows, Range rows) {
  return windows.smoothing ? windows.smoothing->rows_read(rows) : rows;
}

void check_draws(const ScanDraws& draws, const ScanShape& shape) {
  check_number("stream", draws.stream, most_numbers + 1);
  check_number("window", draws.window.value_or(0), most_numbers);
  check_number("last row", draws.first_row + shape.slices - 1, limits::slices + limits::axial_taps);
  const ScatterWindows& windows = draws.scatter;
  const Range needed = rows_needed(windows, {draws.first_row, draws.first_row + shape.slices});
  if (!windows.terms.empty() && clipped(needed, windows.rows).size() != needed.size()) {
    throw InputError("the scatter windows hold rows ", windows.rows.begin, ":", windows.rows.end,
                     " but the estimate needs ", needed.begin, ":", needed.end);
  }
  const auto check_values = [&](const std::string& name, std::span<const float> values, Index rows) {
    check_size(name, values.size(), rows * shape.views * shape.bins);
    if (const auto bad = find_bad(values, [](float value) { return !std::isfinite(value); })) {
      throw InputError(name, " has a count of ", values[*bad], ": counts must be finite");
    }
  };
  for (const WindowCounts& term : windows.terms) {
    check_number("window", term.window, most_numbers);
    check_values(text("window ", term.window + 1), term.counts, windows.rows.size());
    if (!(term.weight >= 0 && std::isfinite(term.weight))) {
      throw InputError("window ", term.window + 1, " has a weight of ", term.weight,
                       ": it must be finite and not negative");
    }
  }
  check_values("/additive", windows.fixed_additive, windows.fixed_additive.empty() ? 0 : shape.slices);
}

/// The weighted means about each of `to`, of those values that are among `from`. Weights run from the middle outwards.
AxisWeights means_about(Range to, Range from, std::span<const double> weights) {
  AxisWeights axis{to.size(), from.size()};
  const Range inside = clipped(to, from);
  for (Index middle = inside.begin; middle < inside.end; ++middle) {
    const Range near = clipped({middle - std::ssize(weights) + 1, middle + std::ssize(weights)}, from);
    double total = 0;
    for (Index other = near.begin; other < near.end; ++other) {
      total += weights[std::abs(other - middle)];
    }
    for (Index other = near.begin; other < near.end; ++other) {
      axis.entries.push_back({middle - to.begin, other - from.begin, weights[std::abs(other - middle)] / total});
    }
  }
  return axis;
}

}  // namespace

/// Draws some rows of one scan.
class ScanDrawer {
 public:
  /// It takes the measured counts out of `y`, as its means.
  ScanDrawer(const ScanDraws& draws, Range own_rows, Measured& y)
      : draws_(&draws),
        rows_{draws.first_row + own_rows.begin, draws.first_row + own_rows.end},
        window_rows_(rows_needed(draws.scatter, rows_)),
        means_(std::exchange(y.counts, Array(y.counts.workspace(), y.counts.layout()))) {
    const ScatterWindows& windows = draws.scatter;
    if (windows.terms.empty()) {
      return;
    }
    Workspace& workspace = means_.workspace();
    const Layout& layout = means_.layout();
    const auto rows_of = [&](std::span<const float> values, Range rows) {
      const Index sinogram = layout.shape().ny * layout.shape().nx;
      return Array(workspace, layout.with_slices(rows.size()),
                   values.subspan(rows.begin * sinogram, rows.size() * sinogram));
    };
    y.additive.emplace(workspace, layout);
    if (!windows.fixed_additive.empty()) {
      fixed_ = rows_of(windows.fixed_additive, own_rows);
    }
    if (window_rows_.size() == 0) {
      return;
    }
    for (const WindowCounts& term : windows.terms) {
      windows_.push_back(rows_of(term.counts, within(window_rows_, windows.rows)));
    }
    if (const std::optional<ViewSmoothing>& smoothing = windows.smoothing) {
      const Range bins{0, layout.shape().nx};
      const AxisWeights views = AxisWeights::identity(layout.shape().ny);
      blurs_.emplace_back(workspace, std::array{means_about(bins, bins, smoothing->along_row), views,
                                                AxisWeights::identity(window_rows_.size())});
      blurs_.emplace_back(workspace, std::array{AxisWeights::identity(bins.end), views,
                                                means_about(rows_, window_rows_, smoothing->across_rows)});
    }
  }

  void draw(std::uint64_t seed, std::uint32_t replicate, Measured& y) const {
    const auto add_draws = [&](Array& to, const Array& means, double weight, Index window, Index first_row) {
      const DrawKey key{seed, replicate, static_cast<std::uint16_t>(draws_->stream),
                        static_cast<std::uint16_t>(window + 1)};
      const Layout& layout = means.layout();
      to.workspace().run(layout, {AddDraws{to, means, weight, key, first_row, layout.shape().ny * layout.shape().nx}});
    };
    y.counts.clear();
    add_draws(y.counts, means_, 1, draws_->window.value_or(-1), rows_.begin);
    if (draws_->scatter.terms.empty() || !y.additive) {
      return;
    }
    y.additive->clear();
    if (fixed_) {
      y.additive->add(*fixed_);
    }
    if (windows_.empty()) {
      return;
    }
    Array estimate(means_.workspace(), windows_.front().layout());
    for (std::size_t index = 0; index < windows_.size(); ++index) {
      const WindowCounts& term = draws_->scatter.terms[index];
      add_draws(estimate, windows_[index], term.weight, term.window, window_rows_.begin);
    }
    if (blurs_.empty()) {
      y.additive->add(estimate);
      return;
    }
    Array along_rows(means_.workspace(), estimate.layout());
    blurs_.front().add(estimate, along_rows);
    blurs_.back().add(along_rows, *y.additive);
  }

 private:
  const ScanDraws* draws_;
  Range rows_;  ///< In the whole stack, as the next are.
  Range window_rows_;
  Array means_;
  std::optional<Array> fixed_;
  std::vector<Array> windows_;
  std::vector<Resampler> blurs_;
};

class Bootstrap::Batch {
 public:
  Batch(const Problem& problem, std::span<const ScanDraws> draws, Range slices)
      : slices_(slices), model_(problem.model(slices)), y_(upload_scans(*model_, problem.spans(slices))) {
    for (std::size_t scan = 0; scan < draws.size(); ++scan) {
      drawers_.emplace_back(draws[scan], problem.rows(problem.scans()[scan], slices), y_[scan]);
    }
  }

  void solve(Solver& solver, std::uint64_t seed, std::uint32_t replicate) {
    for (std::size_t scan = 0; scan < y_.size(); ++scan) {
      drawers_[scan].draw(seed, replicate, y_[scan]);
    }
    model_->workspace().wait();  // A fused kernel may read its counts before the kernel before it has ended.
    solver.run(slices_, *model_, y_);
  }

 private:
  Range slices_;
  std::shared_ptr<Operator> model_;
  std::vector<Measured> y_;
  std::vector<ScanDrawer> drawers_;
};

Bootstrap::Bootstrap(Problem problem, OsemOptions options, std::uint64_t seed, std::vector<ScanDraws> draws)
    : problem_(std::move(problem)), options_(std::move(options)), seed_(seed), draws_(std::move(draws)) {
  const std::span<const Scan> scans = problem_.scans();
  for (Index stream = draws_.empty() ? 0 : std::ssize(scans); stream < std::ssize(scans); ++stream) {
    draws_.push_back({.stream = stream});
  }
  check_size("the list of draws", draws_.size(), std::ssize(scans));
  for (std::size_t index = 0; index < scans.size(); ++index) {
    check_draws(draws_[index], scans[index].shape());
  }
  check_options(options_, problem_.shape());
  options_.on_progress = nullptr;
  options_.on_likelihood = nullptr;
  options_.on_image = nullptr;
  options_.time_solve = false;
}

Image Bootstrap::replicate(Index number) {
  check_number("replicate", number, Index{std::numeric_limits<std::uint32_t>::max()} + 1);
  Solver solver(problem_, options_, false);
  for (const Range slices : solver.batches()) {
    const auto batch = whole_ ? whole_ : std::make_shared<Batch>(problem_, draws_, slices);
    whole_ = slices.size() == problem_.shape().slices ? batch : nullptr;
    batch->solve(solver, seed_, static_cast<std::uint32_t>(number));
  }
  Reconstruction result = solver.finish();
  distance_left_ = std::max(distance_left_, result.distance_left);
  return std::move(result.image);
}

}  // namespace osem
