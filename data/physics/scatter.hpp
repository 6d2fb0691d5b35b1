// Scatter in a photopeak window, estimated from the counts C in the windows beside it and their widths W:
//
//     TEW: (C_lower / W_lower + C_upper / W_upper) W_peak / 2        DEW: k C_lower W_peak / W_lower
//
// The estimate is a scan's additive term. It is never subtracted from the counts.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/physics/energy_windows.hpp"
#include "data/scan.hpp"

namespace osem {

enum class ScatterMethod { tew, dew };

inline constexpr double default_dew_factor = 0.5;

/// The estimate is the sum, over its terms, of the weight times that window's counts.
struct ScatterTerm {
  Index window = 0;  ///< From 0, like every window index here.
  double weight = 0;
};

/// Finds the windows that adjoin each range of the peak. Throws InputError, listing the windows, if one is missing.
std::vector<ScatterTerm> find_scatter_terms(std::span<const EnergyWindow> windows, Index peak, ScatterMethod method,
                                            double dew_factor = default_dew_factor);

/// TEW if it finds its windows, else DEW if that does.
std::optional<ScatterMethod> possible_method(std::span<const EnergyWindow> windows, Index peak);

/// The terms for windows that the user named: lower and upper for TEW, lower alone for DEW.
std::vector<ScatterTerm> named_scatter_terms(std::span<const EnergyWindow> windows, Index peak, ScatterMethod method,
                                             std::span<const Index> named, double dew_factor = default_dew_factor);

/// estimate += term.weight * counts, where those are the counts of the term's window.
void add_scatter(std::span<float> estimate, const ScatterTerm& term, std::span<const float> counts);

/// The FWHM that keeps the estimate's noise from biasing the image, or 0. `noise` is the estimate's
/// variance in a bin over the square of the photopeak's counts there, which is about the share by which it raises the
/// image if it is not smoothed. Without the geometry's sizes it is 0.
double needed_smoothing_mm(double noise, const ScanShape& shape, const ScanGeometry& geometry);

}  // namespace osem
