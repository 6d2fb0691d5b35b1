#include "data/tables.hpp"

#include <cmath>
#include <utility>

#include "data/support/limits.hpp"
#include "data/support/validity.hpp"

namespace osem {
namespace {

/// Checks that every index is in [0, last].
void check_indices(const std::string& name, std::span<const std::int32_t> indices, const TableShape& shape, Index last,
                   const std::string& reason) {
  const auto limit = static_cast<std::uint32_t>(last);
  const auto bad = find_bad(indices, [limit](std::int32_t index) { return static_cast<std::uint32_t>(index) > limit; });
  if (!bad) {
    return;
  }
  const auto [lowest, highest] = std::ranges::minmax(indices);
  const bool counts_from_one = lowest >= 1 && highest == last + 1;
  throw InputError(element_name(name, *bad, {shape.views, shape.ny, shape.nx}), " is ", indices[*bad], " but ", reason,
                   ": it must be from 0 to ", last,
                   counts_from_one ? "; the indices seem to start at 1, as in MATLAB or Fortran, so subtract 1" : "");
}

void check_response(const std::string& name, std::span<const float> values, Index rows) {
  if (const auto bad = find_bad(values, [](float value) { return !std::isfinite(value); })) {
    throw InputError(element_name(name, *bad, {rows, std::ssize(values) / rows}), " is ", values[*bad],
                     ": every value must be finite");
  }
}

void check_arrays(const TableShape& shape, const TableArrays& arrays) {
  check_size("/U", arrays.u.size(), shape.views * shape.voxels());
  check_size("/S", arrays.s.size(), shape.views * shape.voxels());
  check_size("/LSF", arrays.lsf.size(), shape.lsf_rows * shape.lsf_length);
  check_size("/normalization", arrays.normalization.size(), shape.views * shape.bins);
  check_size("/LSF_axial", arrays.lsf_axial.size(), shape.lsf_rows * shape.axial_taps);

  check_indices("/U", arrays.u, shape, shape.lsf_rows - 1, text("/LSF has ", shape.lsf_rows, " rows"));
  check_indices("/S", arrays.s, shape, shape.lsf_length - shape.bins,
                text("/LSF has rows of ", shape.lsf_length, " for ", shape.bins, " bins"));
  check_response("/LSF", arrays.lsf, shape.lsf_rows);
  check_response("/LSF_axial", arrays.lsf_axial, shape.lsf_rows);
  if (const auto bad = find_bad<float>(arrays.normalization, is_bad_normalization)) {
    throw InputError(element_name("/normalization", *bad, {shape.views, shape.bins}), " is ",
                     arrays.normalization[*bad], ": it cannot be negative; 0 marks a dead bin");
  }
}

}  // namespace

void check_shape(const TableShape& shape) {
  check_count("views", shape.views, limits::views);
  check_count("bins", shape.bins, limits::bins);
  check_count("voxels along y", shape.ny, limits::grid_side);
  check_count("voxels along x", shape.nx, limits::grid_side);
  check_count("voxels in a slice", shape.voxels(), limits::slice_voxels);
  check_count("bins in a slice", shape.views * shape.bins, limits::slice_bins);
  check_count("values in /U", shape.views * shape.voxels(), limits::table_entries);
  check_count("rows in /LSF", shape.lsf_rows, limits::lsf_rows);
  check_count("values in a row of /LSF", shape.lsf_length, limits::lsf_length);
  check_count("values in /LSF", shape.lsf_rows * shape.lsf_length, limits::lsf_values);
  if (shape.axial_taps != 0) {
    check_count("values in a row of /LSF_axial", shape.axial_taps, limits::axial_taps);
    if (shape.axial_taps % 2 == 0) {
      throw InputError("/LSF_axial has rows of ", shape.axial_taps, ": they need an odd length, to have a middle");
    }
  }
  if (shape.lsf_length < shape.bins) {
    throw InputError("/LSF has rows of ", shape.lsf_length, " but the detector has ", shape.bins,
                     " bins: a row must be at least as long as the detector");
  }
}

Tables::Tables(const TableShape& shape, TableArrays arrays) : shape_(shape) {
  check_shape(shape);
  check_arrays(shape, arrays);
  arrays_ = std::make_shared<const TableArrays>(std::move(arrays));
}

Tables Tables::from_spans(const TableShape& shape, const TableSpans& spans) {
  return {shape, TableArrays{.u{spans.u.begin(), spans.u.end()},
                             .s{spans.s.begin(), spans.s.end()},
                             .lsf{spans.lsf.begin(), spans.lsf.end()},
                             .normalization{spans.normalization.begin(), spans.normalization.end()},
                             .lsf_axial{spans.lsf_axial.begin(), spans.lsf_axial.end()}}};
}

bool Tables::has_negative_lsf() const {
  const auto is_negative = [](float value) { return value < 0; };
  return find_bad(lsf(), is_negative) || find_bad(lsf_axial(), is_negative);
}

}  // namespace osem
