// The Poisson bootstrap. A replicate draws every bin anew, with the measured count as its mean, rebuilds the scatter
// estimate from the windows so drawn, and reconstructs. The replicates' spread estimates that of repeated scans.
#pragma once

#include <cstdint>

#include "data/physics/smoothing.hpp"
#include "recon/osem.hpp"

namespace osem {

/// One term of a TEW or DEW estimate.
struct WindowCounts {
  Index window = 0;  ///< Terms with the same number, such as a window between two photopeaks, get the same draws.
  double weight = 0;
  Buffer<float> counts{};  ///< [the rows of ScatterWindows, views, bins]
};

/// How a scan's additive term was made. Without terms, the scan's own stays as it is, and the rest is not used.
struct ScatterWindows {
  std::vector<WindowCounts> terms{};
  /// The rows of the whole stack that the terms hold: the scan's and, with smoothing, all within its reach.
  Range rows{};
  std::optional<ViewSmoothing> smoothing{};
  /// The part of the additive term that is not the estimate, in the scan's shape and not negative; or empty.
  Buffer<float> fixed_additive{};
};

/// With the seed, the replicate's number and a bin's place in its whole stack, these alone decide the bin's draw.
struct ScanDraws {
  ScatterWindows scatter{};
  Index stream = 0;               ///< Tells apart the beds and time slots of one job. Below 65,536.
  Index first_row = 0;            ///< Where the scan starts in its whole stack; below 0 if it is padded.
  std::optional<Index> window{};  ///< Its own number, for each photopeak of a stream but one.
};

class Bootstrap {
 public:
  /// `draws` has one for each scan; or none, for a stream each and no windows. The images that the options point to
  /// must outlive this, and their callbacks are not called. Throws InputError if the parts do not fit together.
  Bootstrap(Problem problem, OsemOptions options, std::uint64_t seed = 0, std::vector<ScanDraws> draws = {});

  /// Replicates count from 0, and may be asked for in any order. A problem of one batch stays on its back end from
  /// one to the next.
  [[nodiscard]] Image replicate(Index number);
  /// With MAP, the largest of the replicates so far.
  [[nodiscard]] double distance_left() const { return distance_left_; }

 private:
  class Batch;

  Problem problem_;
  OsemOptions options_;
  std::uint64_t seed_;
  std::vector<ScanDraws> draws_;
  std::shared_ptr<Batch> whole_;
  double distance_left_ = 0;
};

}  // namespace osem
