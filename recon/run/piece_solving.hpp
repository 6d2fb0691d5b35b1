// Solving some or all of a job's slices, and what there is to say about it afterwards.
#pragma once

#include "recon/model/job.hpp"
#include "recon/run/engine.hpp"
#include "recon/run/progress.hpp"

namespace osem {

/// How well the image explains the row with the most counts.
struct RowFit {
  Index row = 0;  ///< As the file counts its rows.
  double counts = 0;
  double misplaced_share = 0;
  Index updates = 0;
};

/// Those of a stack's pieces add up to the whole stack's.
struct Findings {
  Index negative_counts = 0;
  Index negative_additive = 0;
  Index starved_slices = 0;
  Index first_starved = 0;  ///< On the job's grid.
  Index held_slices = 0;
  double net_counts = 0;
  double starved_counts = 0;  ///< Those of them that are in starved slices.
  RowFit brightest{};
  std::vector<double> log_likelihoods{};  ///< For each iteration, if they were asked for.

  void add(const Findings& more);

  /// As one line, and back.
  [[nodiscard]] std::string to_line() const;
  static Findings from_line(const std::string& line);
};

/// To the checks, which throw for a refusal.
void report_findings(const Job& job, const Findings& findings);

void note_likelihood(const Job& job, Index iteration, double likelihood);

/// What a run takes besides the job.
struct Extras {
  bool likelihoods = false;
  std::function<void(Index iteration, const Image& image)> on_image{};
  Index image_interval = 1;
};

struct Solved {
  Image image;  ///< As it was solved: in counts, and with the slices that face dead rows.
  Findings findings;
  Index iterations = 0;  ///< How many were run.
};

/// The scans are for these slices of the job's. It notes the likelihoods if that is all of them.
Solved solve_piece(Engine& engine, const Schedule& schedule, const Job& job, std::span<const Scan> scans, Range slices,
                   const Extras& extras, const Advance& advance);

}  // namespace osem
