// The Poisson bootstrap. A replicate draws every bin anew, with the measured count as its mean, rebuilds the scatter
// estimate from the windows so drawn, and reconstructs. The replicates' spread estimates that of repeated scans.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "data/physics/smoothing.hpp"
#include "recon/osem.hpp"

namespace osem {

/// One term of a TEW or DEW estimate.
struct WindowCounts {
  Index window = 0;  ///< Terms with the same number, such as a window between two photopeaks, get the same draws.
  double weight = 0;
  Buffer<float> counts{};  ///< [the rows of ScatterWindows, its photopeak's views, bins]
  Index first_view = 0;    ///< In a joined scan, where its photopeak's views start.
};

/// How a scan's additive term was made. Without terms, the scan's own stays as it is, and the rest is not used.
struct ScatterWindows {
  std::vector<WindowCounts> terms{};
  /// The rows of the whole stack that the terms hold: the scan's and, with smoothing, all within its reach.
  Range rows{};
  std::optional<ViewSmoothing> smoothing{};
  /// The part of the additive term that is not the estimate, in the scan's shape; or empty.
  Buffer<float> fixed_additive{};
};

/// With the replicate's number and a bin's place in the whole stack, these alone decide the bin's draw.
struct DrawOptions {
  std::uint64_t seed = 0;
  Index stream = 0;       ///< Tells apart the scans of one job, such as beds and time slots. Below 65,536.
  Index first_slice = 0;  ///< Where the scan starts in the whole stack; below 0 if it is padded.
};

class Bootstrap {
 public:
  /// The reconstructor, the scan and the images that the options point to must outlive this. The options' callbacks
  /// are not called. Throws InputError if the parts do not fit together.
  ///
  /// If the scan is one batch, its attenuation and sensitivity stay on the back end from one replicate to the next,
  /// unless the reconstructor is used for something else in between.
  Bootstrap(Reconstructor& reconstructor, const Scan& scan, ScatterWindows windows, const OsemOptions& options,
            const DrawOptions& draws);

  /// Replicates count from 0, and may be asked for in any order. The image's memory is reused if it has the shape.
  void replicate(Index number, Image& image);

 private:
  /// What the back end needs to draw a batch.
  [[nodiscard]] Resampling resampling(Range batch) const;

  Reconstructor* reconstructor_;
  const Scan* scan_;
  /// Its address also names this bootstrap to the reconstructor.
  std::shared_ptr<const ScatterWindows> windows_;
  OsemOptions options_;
  DrawOptions draws_;
  ImageShape shape_;
};

}  // namespace osem
