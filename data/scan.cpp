#include "data/scan.hpp"

#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <utility>

#include "data/support/limits.hpp"
#include "data/support/validity.hpp"

namespace osem {
namespace {

std::string bin_name(const std::string& array, Index index, const ScanShape& shape, Index first_slice) {
  return element_name(array, index + first_slice * shape.views * shape.bins,
                      {first_slice + shape.slices, shape.views, shape.bins});
}

/// Sets negative values to 0 and returns their number.
Index clean_counts(const std::string& name, Buffer<float>& values, const ScanShape& shape, Index first_slice) {
  check_size(name, values.size(), shape.size());
  // The bits of negative, infinite and NaN values are all above those of the largest float.
  const auto first_odd = find_bad<float>(
      values, [](float value) { return std::bit_cast<std::uint32_t>(value) > std::bit_cast<std::uint32_t>(FLT_MAX); });
  Index negatives = 0;
  for (Index index = first_odd.value_or(shape.size()); index < shape.size(); ++index) {
    if (!std::isfinite(values[index])) {
      throw InputError(bin_name(name, index, shape, first_slice), " is ", values[index],
                       ": counts must be finite; set it to 0, and mark the bin dead with a normalization of 0");
    }
    if (values[index] < 0) {
      values[index] = 0;
      ++negatives;
    }
  }
  return negatives;
}

}  // namespace

void check_shape(const ScanShape& shape) {
  check_count("slices", shape.slices, limits::slices);
  check_count("views", shape.views, limits::views);
  check_count("bins", shape.bins, limits::bins);
  check_count("bins in a slice", shape.views * shape.bins, limits::slice_bins);
  check_count("bins in the scan", shape.size(), limits::stack_values);
}

void check_normalization(const ScanShape& shape, std::span<const float> slice_normalization, Index first_slice) {
  if (slice_normalization.empty()) {
    return;
  }
  check_size("/slice_normalization", slice_normalization.size(), shape.size());
  if (const auto bad = find_bad(slice_normalization, is_bad_normalization)) {
    throw InputError(bin_name("/slice_normalization", *bad, shape, first_slice), " is ", slice_normalization[*bad],
                     ": it cannot be negative; 0 marks a dead bin");
  }
}

Scan::Scan(const ScanShape& shape, ScanArrays arrays, Index first_slice) : shape_(shape), arrays_(std::move(arrays)) {
  check_shape(shape);
  negative_counts_ = clean_counts("/projections", arrays_.counts, shape, first_slice);
  if (!arrays_.additive.empty()) {
    negative_additive_ = clean_counts("/additive", arrays_.additive, shape, first_slice);
  }
  check_normalization(shape, arrays_.slice_normalization, first_slice);
}

Scan Scan::from_spans(const ScanShape& shape, const ScanSpans& spans) {
  const AttenuationMap* map = spans.attenuation.map;
  const auto copy = [](std::span<const float> values) { return Buffer<float>(values.begin(), values.end()); };
  return {shape, ScanArrays{copy(spans.counts), copy(spans.additive), copy(spans.slice_normalization),
                            map == nullptr ? nullptr : std::make_shared<AttenuationMap>(*map)}};
}

ScanSpans Scan::spans(Range slices) const {
  if (slices.begin < 0 || slices.size() < 1 || slices.end > shape_.slices) {
    throw InputError("slices ", slices.begin, ":", slices.end, " are not within the scan's 0:", shape_.slices);
  }
  const Index sinogram = shape_.views * shape_.bins;
  const auto cut = [&](std::span<const float> values) {
    return values.empty() ? values : values.subspan(slices.begin * sinogram, slices.size() * sinogram);
  };
  return {cut(arrays_.counts),
          cut(arrays_.additive),
          cut(arrays_.slice_normalization),
          {arrays_.attenuation.get(), slices}};
}

}  // namespace osem
