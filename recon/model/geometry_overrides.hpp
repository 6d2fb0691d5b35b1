// A scan's geometry with the user's corrections.
#pragma once

#include "recon/model/study.hpp"

namespace osem {

/// Angles keep whatever is not overridden: a start angle turns them, a direction mirrors them about the first, and an
/// arc spaces them evenly. A scan with no angles needs an arc; it then starts at 0 and runs counter-clockwise.
ScanGeometry apply_overrides(ScanGeometry geometry, Index views, const GeometryOptions& options);

}  // namespace osem
