#include "recon/bootstrap.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "data/support/limits.hpp"
#include "data/support/validity.hpp"
#include "projector/resampling.hpp"

namespace osem {
namespace {

constexpr std::array no_smoothing{1.0};

void check_number(const char* name, Index number, Index end) {
  if (number < 0 || number >= end) {
    throw InputError("the bootstrap's ", name, " is ", number, ": it must be from 0 to ", end - 1);
  }
}

/// The rows of the windows that the estimate for these rows is made from.
Range rows_needed(const ScatterWindows& windows, Range rows) {
  return windows.smoothing ? windows.smoothing->rows_read(rows) : rows;
}

/// The views of the scan that a term is for.
Range term_views(const WindowCounts& term, Range rows, Index bins) {
  return {term.first_view, term.first_view + (rows.size() > 0 ? std::ssize(term.counts) / (rows.size() * bins) : 0)};
}

void check_windows(const ScatterWindows& windows, const ScanShape& shape, Index first_slice) {
  const Range needed = rows_needed(windows, {first_slice, first_slice + shape.slices});
  if (needed.size() > 0 && (needed.begin < windows.rows.begin || needed.end > windows.rows.end)) {
    throw InputError("the scatter windows hold rows ", windows.rows.begin, ":", windows.rows.end,
                     " but the estimate needs ", needed.begin, ":", needed.end);
  }
  for (const WindowCounts& term : windows.terms) {
    check_number("window", term.window, std::numeric_limits<std::uint16_t>::max());
    const std::string name = text("window ", term.window + 1);
    const Range views = term_views(term, windows.rows, shape.bins);
    check_size(name, term.counts.size(), windows.rows.size() * views.size() * shape.bins);
    if (views.begin < 0 || views.end > shape.views || (views.size() == 0 && needed.size() > 0)) {
      throw InputError(name, " has views ", views.begin, ":", views.end, " but the scan has ", shape.views);
    }
    if (!(term.weight >= 0 && std::isfinite(term.weight))) {
      throw InputError(name, " has a weight of ", term.weight, ": it must be finite and not negative");
    }
    if (const auto bad = find_bad<float>(term.counts, [](float value) { return !std::isfinite(value); })) {
      throw InputError(name, " has a count of ", term.counts[*bad], ": counts must be finite");
    }
  }
  if (!windows.fixed_additive.empty()) {
    check_size("/additive", windows.fixed_additive.size(), shape.size());
  }
  if (const auto bad = find_bad<float>(windows.fixed_additive, [](float value) { return !std::isfinite(value); })) {
    throw InputError("/additive has a value of ", windows.fixed_additive[*bad], ": counts must be finite");
  }
}

}  // namespace

Bootstrap::Bootstrap(Reconstructor& reconstructor, const Scan& scan, ScatterWindows windows, const OsemOptions& options,
                     const DrawOptions& draws)
    : reconstructor_(&reconstructor),
      scan_(&scan),
      windows_(std::make_shared<const ScatterWindows>(std::move(windows))),
      options_(options),
      draws_(draws),
      shape_(reconstructor.check(scan, options)) {
  check_number("stream", draws.stream, Index{std::numeric_limits<std::uint16_t>::max()} + 1);
  check_number("last slice", draws.first_slice + shape_.slices - 1, limits::slices + limits::axial_taps);
  if (!windows_->terms.empty()) {
    check_windows(*windows_, scan.shape(), draws.first_slice);
  }
  options_.on_progress = nullptr;
  options_.on_likelihood = nullptr;
  options_.on_image = nullptr;
  options_.time_solve = false;
}

Resampling Bootstrap::resampling(Range batch) const {
  const ScanShape& shape = scan_->shape();
  Resampling source{.key{.seed = draws_.seed, .stream = static_cast<std::uint16_t>(draws_.stream)},
                    .rows{draws_.first_slice + batch.begin, draws_.first_slice + batch.end},
                    .views = shape.views,
                    .bins = shape.bins,
                    .counts = scan_->spans(batch).counts};
  const ScatterWindows& windows = *windows_;
  if (windows.terms.empty()) {
    return source;
  }
  const auto cut = [](std::span<const float> values, Index first_row, Index rows, Index row_size) {
    return values.empty() || rows == 0 ? std::span<const float>()
                                       : values.subspan(first_row * row_size, rows * row_size);
  };
  const Range rows = rows_needed(windows, source.rows);
  source.window_rows = rows;
  for (const WindowCounts& term : windows.terms) {
    const Range views = term_views(term, windows.rows, shape.bins);
    source.windows.push_back({cut(term.counts, rows.begin - windows.rows.begin, rows.size(), views.size() * shape.bins),
                              views, term.weight, static_cast<std::uint16_t>(term.window + 1)});
  }
  source.along_row = no_smoothing;
  source.across_rows = no_smoothing;
  if (windows.smoothing) {
    source.along_row = windows.smoothing->along_row;
    source.across_rows = windows.smoothing->across_rows;
  }
  source.fixed_additive = cut(windows.fixed_additive, batch.begin, batch.size(), source.sinogram());
  return source;
}

void Bootstrap::replicate(Index number, Image& image) {
  check_number("replicate", number, Index{std::numeric_limits<std::uint32_t>::max()} + 1);
  const bool is_resident = reconstructor_->resident_.lock() == windows_;
  bool is_one_batch = false;
  const auto load = [&](Workspace& workspace, Range batch) {
    if (!is_resident) {
      workspace.write_scan(scan_->spans(batch));
      workspace.write_resampling(resampling(batch));
    }
    workspace.draw(static_cast<std::uint32_t>(number));
    is_one_batch = batch.size() == shape_.slices;
  };

  // The caller's image stays a valid one if this throws.
  Reconstruction result{.image = std::exchange(image, Image({1, 1, 1}, 0.0F))};
  if (result.image.shape() != shape_ || std::ssize(result.image.values()) != shape_.size()) {
    result.image = Image(shape_, Buffer<float>(shape_.size()));
  }
  reconstructor_->solve(*scan_, options_, load, false, result);
  image = std::move(result.image);
  if (is_one_batch) {
    reconstructor_->resident_ = windows_;
  }
}

}  // namespace osem
