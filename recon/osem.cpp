#include "recon/osem.hpp"

#include <chrono>
#include <cmath>
#include <numeric>

#include "data/support/error.hpp"
#include "recon/count_balance.hpp"
#include "recon/updates.hpp"

namespace osem {
namespace {

/// Fetches a batch's image, with 0 in the voxels that no view sees. Returns each slice's estimated counts:
/// sum(A x) = (A' 1) . x
std::vector<double> fetch_image(Workspace& workspace, Range batch, std::span<float> image) {
  workspace.read_image(image);
  const std::span<const float> sensitivity = workspace.total_sensitivity();
  const Index voxels = std::ssize(image) / batch.size();
  std::vector<double> estimated(batch.size());
#pragma omp parallel for
  for (Index slice = 0; slice < batch.size(); ++slice) {
    const float* seen = &sensitivity[slice * voxels % sensitivity.size()];
    float* values = &image[slice * voxels];
    double counts = 0;
#pragma omp simd reduction(+ : counts)
    for (Index voxel = 0; voxel < voxels; ++voxel) {
      values[voxel] = seen[voxel] == 0 ? 0 : values[voxel];
      counts += static_cast<double>(seen[voxel]) * values[voxel];
    }
    estimated[slice] = counts;
  }
  for (Index slice = 0; slice < batch.size(); ++slice) {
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
#pragma omp parallel for
  for (Index slice = 0; slice < slices; ++slice) {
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
  }
  const double distance = std::accumulate(distances.begin(), distances.end(), 0.0);
  return distance > 0 ? std::sqrt(distance / std::accumulate(norms.begin(), norms.end(), 0.0)) : 0;
}

/// Runs the updates of one batch after another, and reports on them as one job.
class Iterations {
 public:
  Iterations(const Projector& projector, const Scan& scan, const OsemOptions& options, Reconstruction& result)
      : projector_(projector),
        scan_(scan),
        options_(options),
        result_(result),
        likelihood_(options.on_likelihood ? options.iterations : 0) {}

  void run(Workspace& workspace, Updates& updates, Range batch) {
    if (options_.stop_change > 0) {
      previous_.resize(result_.image.values().size());
      fetch_image(workspace, batch, previous_);
    }
    const Index subsets = projector_.subsets().count();
    for (Index iteration = 0; iteration < options_.iterations; ++iteration) {
      for (Index subset = 0; subset < subsets; ++subset) {
        updates.apply(iteration, subset);
        report_progress(batch, iteration * subsets + subset + 1, options_.iterations * subsets);
      }
      report_likelihood(workspace, batch, iteration);
      result_.iterations = iteration + 1;
      if (inspect_image(workspace, batch)) {
        report_progress(batch, 1, 1);
        return;
      }
    }
  }

 private:
  void report_progress(Range batch, Index updates_done, Index updates) const {
    if (options_.on_progress) {
      options_.on_progress(static_cast<double>(batch.begin * updates + batch.size() * updates_done) /
                           static_cast<double>(scan_.shape().slices * updates));
    }
  }

  void report_likelihood(Workspace& workspace, Range batch, Index iteration) {
    if (!options_.on_likelihood) {
      return;
    }
    const ScanSpans measured = scan_.spans(batch);
    projections_.resize(measured.counts.size());
    workspace.forward(projections_);
    likelihood_[iteration] += log_likelihood(projector_, measured, projections_);
    if (batch.end == scan_.shape().slices) {
      options_.on_likelihood(iteration + 1, likelihood_[iteration]);
    }
  }

  /// Serves the options that look at the image, for which the batch is the whole stack. Returns whether to stop.
  bool inspect_image(Workspace& workspace, Range batch) {
    const bool is_shown = options_.on_image && result_.iterations % options_.image_interval == 0;
    const bool may_stop = options_.stop_change > 0;
    if (is_shown || may_stop) {
      fetch_image(workspace, batch, result_.image.values());
    }
    if (is_shown) {
      options_.on_image(result_.iterations, result_.image);
    }
    if (may_stop) {
      result_.last_change = relative_change(result_.image, previous_);
    }
    return may_stop && result_.last_change <= options_.stop_change;
  }

  const Projector& projector_;
  const Scan& scan_;
  const OsemOptions& options_;
  Reconstruction& result_;
  std::vector<double> likelihood_;
  Buffer<float> projections_;
  Buffer<float> previous_;
};

}  // namespace

Reconstruction Reconstructor::run(const Scan& scan, const OsemOptions& options) {
  const ImageShape shape = check(scan, options);
  Reconstruction result{.image = Image(shape, Buffer<float>(shape.size()))};
  const auto load = [&](Workspace& workspace, Range batch) { workspace.write_scan(scan.spans(batch)); };
  solve(scan, options, load, true, result);
  return result;
}

void Reconstructor::solve(const Scan& scan, const OsemOptions& options, const Load& load, bool is_measured,
                          Reconstruction& result) {
  resident_.reset();
  const Index slices = scan.shape().slices;
  Iterations iterations(*projector_, scan, options, result);

  const Index batch_size = couples_slices(options) ? slices : options.batch_slices;
  batches_.for_each(slices, batch_size, [&](Workspace& workspace, Range batch) {
    const std::span<float> image = result.image.values(batch);
    load(workspace, batch);
    Updates updates(*projector_, workspace, scan.spans(batch), options, batch, image);

    const auto now = [&] {
      if (options.time_solve) {
        workspace.wait();
      }
      return std::chrono::steady_clock::now();
    };
    const auto start = now();
    iterations.run(workspace, updates, batch);
    if (options.time_solve) {
      result.solve_ms += std::chrono::duration<double, std::milli>(now() - start).count();
    }

    // A GPU is still iterating while the host adds these up.
    const std::vector<double> measured =
        is_measured ? net_counts(*projector_, scan.spans(batch)) : std::vector<double>();
    const std::vector<double> estimated = fetch_image(workspace, batch, image);
    result.held_slices = updates.held_slices();
    for (Index slice = 0; slice < std::ssize(measured); ++slice) {
      // With an axial response, a row's counts may come from any slice within its reach.
      const Index reach = projector_->tables().shape().axial_taps / 2;
      const double explained = std::accumulate(estimated.begin() + std::max<Index>(0, slice - reach),
                                               estimated.begin() + std::min(batch.size(), slice + reach + 1), 0.0);
      if (explained < measured[slice] / 2) {
        result.starved_slices.push_back(batch.begin + slice);
      }
    }
  });
}

}  // namespace osem
