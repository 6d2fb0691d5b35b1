#include "data/physics/scatter.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/physics/response.hpp"
#include "data/support/validity.hpp"

namespace osem {
namespace {

enum class Side { lower, upper };

/// How far a scatter window may overlap the peak, and lie from it, as shares of the peak's width.
constexpr double largest_overlap = 0.1;
constexpr double largest_gap = 0.5;

/// One side's share of the estimate.
double side_factor(ScatterMethod method, double dew_factor) {
  if (method == ScatterMethod::dew && !(dew_factor > 0 && std::isfinite(dew_factor))) {
    throw InputError("DEW's factor is ", dew_factor, ": it must be above 0");
  }
  return method == ScatterMethod::tew ? 0.5 : dew_factor;
}

const EnergyWindow& window_with_width(std::span<const EnergyWindow> windows, Index index) {
  if (index < 0 || index >= std::ssize(windows)) {
    throw InputError("there is no window ", index + 1, " (", describe_windows(windows), "): windows count from 1");
  }
  if (!(width_kev(windows[index]) > 0)) {
    throw InputError("window ", index + 1, " has ", describe_energies(windows[index]),
                     ", and TEW and DEW need its width: give an estimate with {scatter} FILE");
  }
  return windows[index];
}

/// The nearest window on that side of a range of the peak.
std::optional<Index> find_beside(std::span<const EnergyWindow> windows, Index peak, const EnergyRange& peak_range,
                                 Side side) {
  std::optional<Index> nearest;
  double nearest_gap = largest_gap;
  for (Index index = 0; index < std::ssize(windows); ++index) {
    for (const EnergyRange& range : windows[index].ranges) {
      const double gap_kev =
          side == Side::lower ? peak_range.lower_kev - range.upper_kev : range.lower_kev - peak_range.upper_kev;
      const double gap = gap_kev / width_kev(peak_range);
      if (index != peak && width_kev(range) > 0 && gap >= -largest_overlap && std::abs(gap) < nearest_gap) {
        nearest = index;
        nearest_gap = std::abs(gap);
      }
    }
  }
  return nearest;
}

}  // namespace

std::vector<ScatterTerm> find_scatter_terms(std::span<const EnergyWindow> windows, Index peak, ScatterMethod method,
                                            double dew_factor) {
  const double factor = side_factor(method, dew_factor);
  std::vector<ScatterTerm> terms;
  const auto add = [&](const EnergyRange& range, Side side) {
    const std::optional<Index> window = find_beside(windows, peak, range, side);
    if (!window) {
      throw InputError("no window lies just ", side == Side::lower ? "below " : "above ", range.lower_kev, "-",
                       range.upper_kev, " keV (", describe_windows(windows),
                       "): ", side == Side::upper ? "use {scatter} dew, which needs only a lower one, or " : "",
                       "name the windows with {scatter_windows}");
    }
    auto term = std::ranges::find(terms, *window, &ScatterTerm::window);
    if (term == terms.end()) {
      term = terms.insert(term, {.window = *window});
    }
    term->weight += factor * width_kev(range) / width_kev(windows[*window]);
  };
  for (const EnergyRange& range : window_with_width(windows, peak).ranges) {
    if (width_kev(range) > 0) {
      add(range, Side::lower);
      if (method == ScatterMethod::tew) {
        add(range, Side::upper);
      }
    }
  }
  return terms;
}

std::optional<ScatterMethod> possible_method(std::span<const EnergyWindow> windows, Index peak) {
  const auto has_side = [&](Side side) {
    return std::ranges::all_of(windows[peak].ranges, [&](const EnergyRange& range) {
      return !(width_kev(range) > 0) || find_beside(windows, peak, range, side);
    });
  };
  if (!(width_kev(windows[peak]) > 0) || !has_side(Side::lower)) {
    return std::nullopt;
  }
  return has_side(Side::upper) ? ScatterMethod::tew : ScatterMethod::dew;
}

std::vector<ScatterTerm> named_scatter_terms(std::span<const EnergyWindow> windows, Index peak, ScatterMethod method,
                                             std::span<const Index> named, double dew_factor) {
  const bool is_tew = method == ScatterMethod::tew;
  if (named.size() != (is_tew ? 2U : 1U)) {
    throw InputError("{scatter_windows} names ", named.size(), ", but ",
                     is_tew ? "TEW takes two: LOW,UP" : "DEW takes one: LOW");
  }
  if (is_tew && named[0] == named[1]) {
    throw InputError("{scatter_windows} names window ", named[0] + 1, " twice: for one window, use {scatter} dew");
  }
  const double scale = side_factor(method, dew_factor) * width_kev(window_with_width(windows, peak));
  std::vector<ScatterTerm> terms;
  for (const Index window : named) {
    if (window == peak) {
      throw InputError("{scatter_windows} names window ", peak + 1, ", the photopeak itself (",
                       describe_windows(windows), "): name those beside it");
    }
    terms.push_back({window, scale / width_kev(window_with_width(windows, window))});
  }
  return terms;
}

void add_scatter(std::span<float> estimate, const ScatterTerm& term, std::span<const float> counts) {
  check_size(text("window ", term.window + 1), counts.size(), std::ssize(estimate));
  for (std::size_t index = 0; index < counts.size(); ++index) {
    estimate[index] += static_cast<float>(term.weight * counts[index]);
  }
}

double needed_smoothing_mm(double noise, const ScanShape& shape, const ScanGeometry& geometry) {
  constexpr double allowed_bias = 0.005;
  constexpr double widest_share = 0.125;  // Of the detector. Scatter itself is not much smoother.
  const double bin_mm = geometry.bin_size_mm.value_or(0);
  const double row_mm = geometry.slice_size_mm.value_or(shape.slices == 1 ? bin_mm : 0);
  if (!(noise > allowed_bias && bin_mm * row_mm > 0)) {
    return 0;
  }
  // A Gaussian averages 2 sqrt(pi) sigma samples along each axis.
  const double samples = noise / allowed_bias;
  const double side_mm = shape.slices == 1 ? samples * bin_mm : std::sqrt(samples * bin_mm * row_mm);
  const double fwhm_mm = std::min(fwhm_per_sigma * side_mm * std::numbers::inv_sqrtpi / 2,
                                  widest_share * static_cast<double>(shape.bins) * bin_mm);
  // Two digits are enough, and can be typed again.
  const double per_mm = std::pow(10, 1 - std::floor(std::log10(fwhm_mm)));
  return std::round(fwhm_mm * per_mm) / per_mm;
}

}  // namespace osem
