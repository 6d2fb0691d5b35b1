#include <algorithm>
#include <cmath>
#include <numbers>

#include "data/metadata.hpp"
#include "data/support/limits.hpp"
#include "data/support/validity.hpp"
#include "data/support/words.hpp"
#include "io/hdf5/fields.hpp"
#include "io/hdf5/layouts.hpp"

namespace osem::hdf5 {
namespace {

const Reader::Names slice_normalization_names{"/slice_normalization", "/slice_normalisation"};

/// Of the stacks after the first, which has the number 0.
std::string stack_name(Index number) { return text("/projections_", number + 1); }

/// Data Exchange stores [views, slices, bins].
bool is_exchange(const Reader& file) { return !file.has({"/projections"}) && file.has({"/exchange/data"}); }

Dataset require_counts(const Reader& file) {
  if (!has_scan(file) && has_image(file)) {
    throw InputError("holds an /image, which is already reconstructed: name a scan, which holds /projections");
  }
  return file.require({is_exchange(file) ? "/exchange/data" : "/projections"});
}

ScanShape scan_shape(const Dataset& counts, bool exchange) {
  const Extents& extents = counts.shape();
  if (counts.rank() == 2) {
    return {1, extents[0], extents[1]};
  }
  if (counts.rank() != 3) {
    throw InputError(counts.shape_text(), ": it must be ", exchange ? "[views, slices, bins]" : "[slices, views, bins]",
                     ", or [views, bins] for one slice");
  }
  return exchange ? ScanShape{extents[1], extents[0], extents[2]} : ScanShape{extents[0], extents[1], extents[2]};
}

/// Empty if there are none. If `may_be_shared`, one value serves every view.
std::vector<double> for_each_view(const std::optional<ViewValues>& found, const ScanShape& shape, bool may_be_shared) {
  if (!found) {
    return {};
  }
  std::vector<double> values = found->values;
  if (may_be_shared && values.size() == 1) {
    values.assign(shape.views, found->values.front());
  }
  if (const Index size = std::ssize(values); size != shape.views) {
    throw InputError(found->label, " has shape ", extents_text(found->shape), " but the scan has ", shape.views,
                     " views: it needs one number a view",
                     size > 1 && (size == shape.slices || size == shape.bins)
                         ? "; the counts' axes seem to be in another order, so transpose them"
                         : "");
  }
  if (const auto bad = find_bad<double>(values, [](double value) { return !std::isfinite(value); })) {
    throw InputError(found->label, "[", *bad, "] is ", values[*bad], ": every value must be finite");
  }
  return values;
}

std::optional<ViewValues> find_angles_deg(const Reader& file) {
  std::optional<ViewValues> angles = find_view_values(file, "angles_deg");
  const std::optional<Dataset> theta = !angles && is_exchange(file) ? file.find({"/exchange/theta"}) : std::nullopt;
  if (!theta) {
    return angles;
  }
  check_count("values in " + theta->name(), theta->size(), limits::views);
  Buffer<double> values = theta->read_doubles();
  if (lower_case(find_text(theta->attributes(), "units")).starts_with("rad")) {
    constexpr double degrees_per_radian = 180 / std::numbers::pi;
    std::ranges::for_each(values, [](double& angle) { angle *= degrees_per_radian; });
  }
  return ViewValues{theta->name(), theta->shape(), {values.begin(), values.end()}};
}

Buffer<float> read_sinograms(const Dataset& dataset, bool exchange, Range slices) {
  if (dataset.rank() == 2) {
    return dataset.read_floats();
  }
  if (!exchange) {
    return dataset.read_floats(Slab{0, slices});
  }
  return swap_outer_axes(dataset.read_floats(Slab{1, slices}), dataset.shape()[0], slices.size());
}

/// An optional array with a value for each count. It is [slices, views, bins] beside Data Exchange too.
Buffer<float> read_companion(const std::optional<Dataset>& dataset, const ScanShape& shape, Range slices) {
  if (!dataset) {
    return {};
  }
  if (scan_shape(*dataset, false) != shape) {
    throw InputError(dataset->shape_text(), " but the scan's [slices, views, bins] is ",
                     extents_text({shape.slices, shape.views, shape.bins}), ": give it the same shape");
  }
  return read_sinograms(*dataset, false, slices);
}

}  // namespace

bool has_scan(const Reader& file) { return file.has({"/projections"}) || file.has({"/exchange/data"}); }

ScanHeader load_scan_header(const Reader& file) {
  const Dataset counts = require_counts(file);
  const ScanShape shape = scan_shape(counts, is_exchange(file));
  check_shape(shape);
  const Attributes attributes = file.attributes();
  ScanHeader header{.shape = shape,
                    .geometry{.angles_deg = for_each_view(find_angles_deg(file), shape, false),
                              .radius_mm = for_each_view(find_view_values(file, "radius_mm"), shape, true),
                              .bin_size_mm = find_length(attributes, "bin_size_mm"),
                              .slice_size_mm = find_length(attributes, "slice_size_mm"),
                              .centre_bin = find_number(attributes, "centre_bin")},
                    .has_slice_normalization = file.has(slice_normalization_names),
                    .has_additive = file.has({"/additive"}),
                    .has_tables = has_tables(file),
                    .findings = check_names(file, Owner::scan),
                    .acquisition = find_acquisition(attributes)};
  header.acquisition.view_duration_s = for_each_view(find_view_values(file, "view_duration_s"), shape, true);
  header.acquisition.view_start_s = for_each_view(find_view_values(file, "view_start_s"), shape, false);
  if (is_exchange(file) && (file.has({"/exchange/data_white"}) ||
                            lower_case(find_text(counts.attributes(), "description")) == "transmission")) {
    header.findings.push_back(doubt(
        Check::header,
        "this is raw transmission data, not emission counts, so an image of it shows neither activity nor attenuation; "
        "for attenuation, save -log((data - dark) / (white - dark)) as /projections"));
  }
  return header;
}

ScanArrays load_scan_arrays(const Reader& file, Range slices, Index stack) {
  const Dataset counts = require_counts(file);
  const ScanShape shape = scan_shape(counts, is_exchange(file));
  return {.counts = stack > 0 ? read_companion(file.require({stack_name(stack).c_str()}), shape, slices)
                              : read_sinograms(counts, is_exchange(file), slices),
          .additive = read_companion(stack > 0 ? std::nullopt : file.find({"/additive"}), shape, slices),
          .slice_normalization = read_companion(file.find(slice_normalization_names), shape, slices)};
}

void store_scan(Writer& file, const ScanView& scan) {
  const Extents shape{scan.shape.slices, scan.shape.views, scan.shape.bins};
  file.add("/projections", scan.spans.counts, shape);
  for (Index number = 1; number <= std::ssize(scan.more_counts); ++number) {
    file.add(stack_name(number).c_str(), scan.more_counts[number - 1], shape);
  }
  file.add("/additive", scan.spans.additive, shape);
  file.add("/slice_normalization", scan.spans.slice_normalization, shape);
  file.add("/angles_deg", scan.geometry.angles_deg, {scan.shape.views});
  file.add("/radius_mm", scan.geometry.radius_mm, {scan.shape.views});
  file.add("/view_duration_s", scan.acquisition.view_duration_s, {scan.shape.views});
  file.add("/view_start_s", scan.acquisition.view_start_s, {scan.shape.views});
  file.add_attributes(describe(scan.acquisition));
  file.add_attribute("bin_size_mm", scan.geometry.bin_size_mm);
  file.add_attribute("slice_size_mm", scan.geometry.slice_size_mm);
  file.add_attribute("centre_bin", scan.geometry.centre_bin);
}

}  // namespace osem::hdf5
