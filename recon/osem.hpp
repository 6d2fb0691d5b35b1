// OS-EM (Hudson and Larkin, IEEE Trans. Med. Imaging 13, 1994). For each iteration, for each subset m in order:
//
//     x <- x * A_m'( y / (A_m x + additive) ) / A_m' 1
//
// OSL and BSREM differ from it only in what they do with the back projection: see projector/penalty.hpp.
// MAP searches for BSREM's optimum with whole passes over the data: see recon/map_search.hpp.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "data/prior.hpp"
#include "recon/problem.hpp"

namespace osem {

enum class Algorithm { osem, osl, bsrem, map };

/// MAP stops when it estimates that the image is this near the optimum, in relative L2.
inline constexpr double map_tolerance = 0.003;
/// A limit on MAP's iterations that only very weak priors reach.
inline constexpr Index usual_map_iterations = 500;

struct OsemOptions {
  Index iterations = 4;  ///< For MAP, the most that it may take: give it `usual_map_iterations`.
  /// Finite and not negative. Without one, every voxel starts at `start_level`, or for BSREM and MAP at the level
  /// that fits the counts.
  const Image* initial = nullptr;
  Index batch_slices = 0;  ///< 0 leaves it to the back end. It changes no bit of the result.

  /// Called with the share of the updates that have been started, from 0 to 1.
  std::function<void(double fraction)> on_progress{};
  /// Called for each iteration, counted from 1, with the whole stack's Poisson log-likelihood.
  /// Setting it costs one more forward projection an iteration, which is copied to the host.
  std::function<void(Index iteration, double log_likelihood)> on_likelihood{};
  /// For benchmarks: waits for the back end before and after the iterations, so that `solve_ms` is theirs alone.
  bool time_solve = false;

  Algorithm algorithm = Algorithm::osem;
  Prior prior{};  ///< With osem, its beta must be 0; with map, above 0.
  /// BSREM's step in iteration n, counted from 0, is 1 / (1 + relaxation * n). By default it is (subsets - 1) / 100.
  std::optional<double> relaxation{};
  /// Of the image's shape. Where it is not above 0 the image is 0, and has no part in the prior.
  const Image* mask = nullptr;
  /// If above 0, the run ends with the first iteration that changes the image by at most this, in relative L2.
  /// MAP has its own rule, and refuses this.
  double stop_change = 0;
  /// Called after every `image_interval`th iteration, with the image that a run of that length gives.
  std::function<void(Index iteration, const Image& image)> on_image{};
  Index image_interval = 1;
  /// A voxel's usual value. If it is in proportion to the counts, so is the whole result.
  double start_level = 1;
};

/// Whether these options need the whole stack at once, as Tables::couples_slices does: a prior, BSREM, `stop_change`
/// or `on_image`.
bool couples_slices(const OsemOptions& options);

/// Whether the updates are other than OS-EM's.
bool is_penalised(const OsemOptions& options);

/// Throws InputError if a number is out of range. `reconstruct` checks this too.
void check_options(const OsemOptions& options);
/// That, and whether their images are of this shape.
void check_options(const OsemOptions& options, const ImageShape& shape);

struct Reconstruction {
  Image image;
  /// Slices whose estimated counts are under half of their measured counts. Fewer subsets usually mend that.
  std::vector<Index> starved_slices{};
  double net_counts = 0;      ///< Those that the slices have to explain.
  double starved_counts = 0;  ///< Those of them that are the starved slices'.
  double solve_ms = 0;        ///< Only with `time_solve`.
  /// Slices in which OSL's denominator had to be held above 0. A lower beta, or BSREM, mends that.
  std::vector<Index> held_slices{};
  Index iterations = 0;    ///< How many were run.
  double last_change = 0;  ///< Only with `stop_change`: the last iteration's relative change.
  /// Only for MAP: its estimate of the distance to the optimum. Above `map_tolerance`, it has not converged.
  double distance_left = 0;
};

/// Throws InputError if the options do not fit the problem.
Reconstruction reconstruct(const Problem& problem, const OsemOptions& options = {});

/// One scan. For many, a TableModel keeps the back end's memory between them.
Reconstruction reconstruct(const Projector& projector, const Scan& scan, const OsemOptions& options = {});

}  // namespace osem
