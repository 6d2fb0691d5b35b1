// The iterations, on one batch of slices after another, reported on as one job.
#pragma once

#include "recon/osem.hpp"

namespace osem {

class MapSearch;

class Solver {
 public:
  /// The problem and the options must outlive it. Only for measured counts does it look for starved slices.
  Solver(const Problem& problem, const OsemOptions& options, bool is_measured);

  [[nodiscard]] std::vector<Range> batches() const;
  void run(Range batch, Operator& model, std::span<const Measured> y);
  /// When each batch has been run.
  [[nodiscard]] Reconstruction finish() { return std::move(result_); }

 private:
  void report_progress(Range batch, Index updates_done, Index updates) const;
  /// Notes how far MAP has come. Returns whether it has ended.
  bool follow_search(const MapSearch& search);
  void report_likelihood(Range batch, Operator& model, const Array& x, Index iteration);
  /// Serves the options that look at the image, for which the batch is the whole stack. Returns whether to stop.
  bool inspect_image(Range batch, Operator& model, const Array& x);
  void find_starved(Range batch, const Operator& model, std::span<const double> measured,
                    std::span<const double> estimated);

  const Problem& problem_;
  const OsemOptions& options_;
  bool is_measured_;
  Reconstruction result_;
  std::vector<double> likelihoods_;
  Buffer<float> previous_;
  double searched_share_ = 0;
};

}  // namespace osem
