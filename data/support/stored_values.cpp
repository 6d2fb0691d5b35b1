#include "data/support/stored_values.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <limits>

#include "data/support/validity.hpp"

namespace osem {

std::string extents_text(const Extents& extents) { return fmt::format("[{}]", fmt::join(extents, ", ")); }

Buffer<std::int32_t> to_indices(const std::string& array, std::span<const double> values, const Extents& shape) {
  const auto is_bad = [](double value) {
    return !(std::abs(value) <= std::numeric_limits<std::int32_t>::max()) || value != static_cast<std::int32_t>(value);
  };
  if (const auto bad = find_bad(values, is_bad)) {
    throw InputError(element_name(array, *bad, shape), " is ", fmt::format("{}", values[*bad]),
                     ": an index must be a whole number that fits in 32 bits");
  }
  Buffer<std::int32_t> indices(values.size());
  std::ranges::transform(values, indices.begin(), [](double value) { return static_cast<std::int32_t>(value); });
  return indices;
}

Buffer<float> swap_outer_axes(std::span<const float> values, Index a, Index b) {
  const Index row = std::ssize(values) / (a * b);
  Buffer<float> swapped(values.size());
  for (Index i = 0; i < a; ++i) {
    for (Index j = 0; j < b; ++j) {
      std::copy_n(&values[(i * b + j) * row], row, &swapped[(j * a + i) * row]);
    }
  }
  return swapped;
}

void reverse_outer_axis(std::span<float> values, Index size) {
  const Index part = std::ssize(values) / size;
  for (Index index = 0; index < size / 2; ++index) {
    std::ranges::swap_ranges(values.subspan(index * part, part), values.subspan((size - 1 - index) * part, part));
  }
}

Range select_slices(const std::optional<Range>& slices, Index stored_slices) {
  const Range range = slices.value_or(Range{0, stored_slices});
  if (range.begin < 0 || range.size() < 1 || range.end > stored_slices) {
    throw InputError("{slices} ", range.begin, ":", range.end, " is not a range within the file's 0:", stored_slices,
                     "; slices count from 0 and the end is left out");
  }
  return range;
}

}  // namespace osem
