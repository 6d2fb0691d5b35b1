// The scan that an image would give.
#pragma once

#include "recon/model/scanner.hpp"
#include "recon/run/planner.hpp"

namespace osem {

/// The scanner of a study's one scan. If it has none, only its tables describe the scanner, and `scan` is made from
/// them, with no counts.
struct Scanned {
  Scanned(const Study& study, const Checks& checks, const GridOptions& grid,
          const std::function<GridDefaults(const Measurement& scan)>& defaults);

  Measurement scan;
  Scanner scanner;
};

struct Simulation {
  ScanArrays arrays;  ///< Like a measured scan, it holds neither attenuation nor dead rows as factors.
  ScanView view;      ///< It points into them.
  Attributes settings;
};

/// An image and a scan that both have a position are matched by it. Otherwise slice k faces row k, and `spacing` gives
/// the voxels of an image with no placement. With a seed, the counts are Poisson draws.
Simulation simulate(const VolumeInput& image, const VoxelSpacing& spacing, const Study& study,
                    const ReconOptions& options, std::optional<std::uint64_t> seed, Planner& planner,
                    const Checks& checks);

}  // namespace osem
