// What a map of attenuation shows of the body: whether it holds all of it, and agrees with the scan.
#pragma once

#include <optional>
#include <span>

#include "data/checks.hpp"
#include "data/geometry.hpp"
#include "data/image.hpp"
#include "data/scan.hpp"

namespace osem {

struct BodyMap {
  const Image& mu;
  Range slices;      ///< Those to look at.
  double tissue_mu;  ///< Above lung's, and below fat's.
  double x_size_mm = 1;
  double y_size_mm = 1;

  [[nodiscard]] bool is_tissue(Index z, Index y, Index x) const { return mu.at(z, y, x) > tissue_mu; }
};

/// Continues a resampled map past its ends with its nearest slice. `coverage` is the share of each voxel that it had.
void repeat_end_slices(Image& mu, const Image& coverage);

/// Whether the body goes on in slices that had to be repeated. The map's first slice faces `first_row`.
Finding check_ends(const BodyMap& body, const Image& coverage, double slice_size_mm, Index first_row);

/// The share of the body that lies beyond the map's sides.
struct Clipping {
  double least = 0;  ///< If each cut takes a cap off a round trunk.
  double most = 0;   ///< If each is through the middle of a round limb.
};

/// The map may end at a circle about its centre, whose radius in voxels is `round_field`, if no tissue lies beyond.
Clipping find_clipping(const BodyMap& body, std::optional<double> round_field = {});

/// Whether the detector's face stays outside the body. The map is centred on the axis of rotation.
Finding check_orbit(const BodyMap& body, const ScanGeometry& geometry);

/// Whether the counts lie in the shadow of the map, which is centred on the axis. `counts` are of `shape`, with a row
/// for each of the body's slices.
Finding check_shadow(const BodyMap& body, const ScanGeometry& geometry, const ScanShape& shape,
                     std::span<const float> counts);

}  // namespace osem
