#include "recon/solver.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/support/error.hpp"
#include "data/support/parallel.hpp"
#include "data/support/stopwatch.hpp"
#include "projector/steps.hpp"
#include "recon/count_balance.hpp"
#include "recon/updates.hpp"

namespace osem {
namespace {

/// Fetches a batch's image, with 0 in the voxels that no view sees. Returns each slice's estimated counts:
/// sum(A x) = (A' 1) . x
std::vector<double> fetch_image(Operator& model, const Array& x, Range batch, std::span<float> image) {
  const Array& sensitivity = model.sensitivities().total;
  const auto [slices, ny, nx] = x.layout().shape();
  const Array rows(model.workspace(), Layout(ImageShape{slices, ny, 1}));
  model.workspace().run(x.layout(), {ZeroUnseen{x, sensitivity}});
  model.workspace().run(rows.layout(), {MeanProducts{rows, x, sensitivity, static_cast<int>(nx)}});
  x.read(image);
  const Buffer<float> means = rows.read();
  std::vector<double> estimated(slices);
  for (Index slice = 0; slice < slices; ++slice) {
    estimated[slice] =
        std::accumulate(means.begin() + slice * ny, means.begin() + (slice + 1) * ny, 0.0) * static_cast<double>(nx);
    if (!std::isfinite(estimated[slice])) {
      throw std::overflow_error(
          text("slice ", batch.begin + slice, " overflowed float32: scale the counts or the tables nearer to 1"));
    }
  }
  return estimated;
}

/// |image - previous| / |image| in L2, summed in a fixed order. `previous` then becomes the image.
double relative_change(const Image& image, std::span<float> previous) {
  const Index slices = image.shape().slices;
  const Index voxels = image.shape().size() / slices;
  const std::span<const float> values = image.values();
  std::vector<double> distances(slices);
  std::vector<double> norms(slices);
  parallel_for(slices, [&](Index slice) {
    double distance = 0;
    double norm = 0;
    for (Index index = slice * voxels; index < (slice + 1) * voxels; ++index) {
      const double value = values[index];
      distance += (value - previous[index]) * (value - previous[index]);
      norm += value * value;
      previous[index] = values[index];
    }
    distances[slice] = distance;
    norms[slice] = norm;
  });
  const double distance = std::accumulate(distances.begin(), distances.end(), 0.0);
  return distance > 0 ? std::sqrt(distance / std::accumulate(norms.begin(), norms.end(), 0.0)) : 0;
}

}  // namespace

Solver::Solver(const Problem& problem, const OsemOptions& options, bool is_measured)
    : problem_(problem),
      options_(options),
      is_measured_(is_measured),
      result_{.image = Image(problem.shape(), Buffer<float>(problem.shape().size()))} {
  check_options(options, problem.shape());
  likelihoods_.resize(options.on_likelihood ? options.iterations : 0);
}

std::vector<Range> Solver::batches() const {
  return problem_.batches(couples_slices(options_) ? problem_.shape().slices : options_.batch_slices);
}

void Solver::run(Range batch, Operator& model, std::span<const Measured> y) {
  const std::vector<ScanSpans> scans = problem_.spans(batch);
  const std::span<float> image = result_.image.values(batch);
  Updates updates(model, scans, options_, batch, image);
  if (options_.stop_change > 0) {
    previous_.resize(image.size());
    fetch_image(model, updates.image(), batch, previous_);
  }
  if (options_.time_solve) {
    model.workspace().wait();
  }
  const Stopwatch stopwatch;
  const Index subsets = model.subsets();
  for (Index iteration = 0; iteration < options_.iterations; ++iteration) {
    for (Index subset = 0; subset < subsets; ++subset) {
      updates.apply(iteration, subset, y);
      report_progress(batch, iteration * subsets + subset + 1, options_.iterations * subsets);
    }
    report_likelihood(batch, model, updates.image(), iteration);
    result_.iterations = iteration + 1;
    const bool is_found = updates.search() && follow_search(*updates.search());
    if (inspect_image(batch, model, updates.image()) || is_found) {
      report_progress(batch, 1, 1);
      break;
    }
  }
  if (options_.time_solve) {
    model.workspace().wait();
    result_.solve_ms += stopwatch.milliseconds();
  }
  // A GPU is still iterating while the host gets the image's pages from the system, and adds up the counts.
  constexpr Index page_values = 1024;
  parallel_blocks(divide_up(std::ssize(image), page_values), page_values / 2, [&](Range pages) {
    for (Index page = pages.begin; page < pages.end; ++page) {
      image[page * page_values] = 0;
    }
  });
  const std::vector<double> measured = is_measured_ ? net_counts(model, scans) : std::vector<double>();
  find_starved(batch, model, measured, fetch_image(model, updates.image(), batch, image));
  result_.held_slices = updates.held_slices();
}

void Solver::report_progress(Range batch, Index updates_done, Index updates) const {
  if (options_.on_progress) {
    const double share = static_cast<double>(batch.begin * updates + batch.size() * updates_done) /
                         static_cast<double>(problem_.shape().slices * updates);
    options_.on_progress(std::max(share, searched_share_));
  }
}

bool Solver::follow_search(const MapSearch& search) {
  result_.distance_left = search.distance_left();
  // The distance falls by about the same factor in each iteration.
  const double share = std::log(std::max(result_.distance_left, map_tolerance)) / std::log(map_tolerance);
  searched_share_ = std::max(searched_share_, share);
  return search.has_ended();
}

void Solver::report_likelihood(Range batch, Operator& model, const Array& x, Index iteration) {
  if (options_.on_likelihood) {
    likelihoods_[iteration] += log_likelihood(model, problem_.spans(batch), x);
    if (batch.end == problem_.shape().slices) {
      options_.on_likelihood(iteration + 1, likelihoods_[iteration]);
    }
  }
}

bool Solver::inspect_image(Range batch, Operator& model, const Array& x) {
  const bool is_shown = options_.on_image && result_.iterations % options_.image_interval == 0;
  const bool may_stop = options_.stop_change > 0;
  if (is_shown || may_stop) {
    fetch_image(model, x, batch, result_.image.values());
  }
  if (is_shown) {
    options_.on_image(result_.iterations, result_.image);
  }
  if (may_stop) {
    result_.last_change = relative_change(result_.image, previous_);
  }
  return may_stop && result_.last_change <= options_.stop_change;
}

void Solver::find_starved(Range batch, const Operator& model, std::span<const double> measured,
                          std::span<const double> estimated) {
  Index reach = 0;
  for (const ScanForm& scan : model.scans()) {
    reach = std::max(reach, scan.reach.value_or(batch.size()));
  }
  for (Index slice = 0; slice < std::ssize(measured); ++slice) {
    const double explained = std::accumulate(estimated.begin() + std::max<Index>(0, slice - reach),
                                             estimated.begin() + std::min(batch.size(), slice + reach + 1), 0.0);
    result_.net_counts += std::max(0.0, measured[slice]);
    if (explained < measured[slice] / 2) {
      result_.starved_slices.push_back(batch.begin + slice);
      result_.starved_counts += std::max(0.0, measured[slice]);
    }
  }
}

Reconstruction reconstruct(const Problem& problem, const OsemOptions& options) {
  Solver solver(problem, options, true);
  for (const Range batch : solver.batches()) {
    const std::shared_ptr<Operator> model = problem.model(batch);
    solver.run(batch, *model, upload_scans(*model, problem.spans(batch)));
  }
  return solver.finish();
}

Reconstruction reconstruct(const Projector& projector, const Scan& scan, const OsemOptions& options) {
  TableModel model(projector);
  return reconstruct({model, scan}, options);
}

}  // namespace osem
