#include "recon/photopeaks.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "data/support/validity.hpp"

namespace osem {
namespace {

void check_peaks(std::size_t count) { check_count("photopeaks", static_cast<Index>(count), most_photopeaks); }

TableShape joined_shape(std::span<const Photopeak> peaks) {
  const TableShape& first = peaks.front().tables.shape();
  TableShape joined{.bins = first.bins, .ny = first.ny, .nx = first.nx};
  for (const Photopeak& peak : peaks) {
    constexpr double largest_sensitivity = 1e6;
    if (!(peak.sensitivity >= 1 / largest_sensitivity && peak.sensitivity <= largest_sensitivity)) {
      throw InputError("a photopeak's relative sensitivity is ", peak.sensitivity, ": it must be from ",
                       1 / largest_sensitivity, " to ", largest_sensitivity);
    }
    const TableShape& shape = peak.tables.shape();
    if (shape.bins != first.bins || shape.ny != first.ny || shape.nx != first.nx) {
      throw InputError("one photopeak's tables have ", first.bins, " bins and ", first.nx, "x", first.ny,
                       " voxels, and another's ", shape.bins, " and ", shape.nx, "x", shape.ny, ": they must agree");
    }
    joined.views += shape.views;
    joined.lsf_rows += shape.lsf_rows;
    joined.lsf_length = std::max(joined.lsf_length, shape.lsf_length);
    joined.axial_taps = std::max(joined.axial_taps, shape.axial_taps);
  }
  check_shape(joined);
  return joined;
}

/// Copies a peak's rows into the joined tables, which start as zeros. Shorter rows keep their start, so that S holds;
/// axial ones keep their middle.
void copy_rows(const Tables& tables, const TableShape& joined, Index first_row, TableArrays& arrays) {
  const Index taps = tables.shape().axial_taps;
  for (Index row = 0; row < tables.shape().lsf_rows; ++row) {
    std::ranges::copy(tables.lsf_row(row), &arrays.lsf[(first_row + row) * joined.lsf_length]);
    if (joined.axial_taps > 0) {
      float* middle = &arrays.lsf_axial[(first_row + row) * joined.axial_taps + joined.axial_taps / 2];
      *middle = 1;  // For a peak with no axial response.
      std::ranges::copy(tables.lsf_axial().subspan(row * taps, taps), middle - taps / 2);
    }
  }
}

ScanShape joined_shape(std::span<const ScanShape> shapes) {
  check_peaks(shapes.size());
  ScanShape joined{shapes.front().slices, 0, shapes.front().bins};
  for (const ScanShape& shape : shapes) {
    if (shape.slices != joined.slices || shape.bins != joined.bins) {
      throw InputError("one photopeak has ", joined.slices, " rows of ", joined.bins, " bins and another ",
                       shape.slices, " of ", shape.bins, ": they must agree");
    }
    joined.views += shape.views;
  }
  check_shape(joined);
  return joined;
}

std::shared_ptr<const AttenuationMap> join_attenuation(std::span<const Scan> peaks) {
  std::vector<const AttenuationMap*> maps;
  for (const Scan& peak : peaks) {
    if (const AttenuationMap* map = peak.spans().attenuation.map) {
      if (map->views() != peak.shape().views) {
        throw InputError("a photopeak has ", peak.shape().views, " views but its attenuation map has ", map->views());
      }
      maps.push_back(map);
    }
  }
  if (maps.empty()) {
    return nullptr;
  }
  if (maps.size() != peaks.size()) {
    throw InputError("only ", maps.size(), " of the ", peaks.size(),
                     " photopeaks have an attenuation map: give one for each, or none");
  }
  return std::make_shared<AttenuationMap>(AttenuationMap::join(maps));
}

}  // namespace

Tables join_tables(std::span<const Photopeak> peaks) {
  check_peaks(peaks.size());
  const TableShape shape = joined_shape(peaks);
  TableArrays arrays;
  arrays.u.reserve(shape.views * shape.voxels());
  arrays.s.reserve(shape.views * shape.voxels());
  arrays.lsf.assign(shape.lsf_rows * shape.lsf_length, 0.0F);
  arrays.lsf_axial.assign(shape.lsf_rows * shape.axial_taps, 0.0F);
  Index first_row = 0;
  for (const Photopeak& peak : peaks) {
    for (const std::int32_t row : peak.tables.u()) {
      arrays.u.push_back(static_cast<std::int32_t>(first_row + row));
    }
    arrays.s.insert(arrays.s.end(), peak.tables.s().begin(), peak.tables.s().end());
    for (const float normalization : peak.tables.normalization()) {
      arrays.normalization.push_back(is_live(normalization) ? static_cast<float>(normalization / peak.sensitivity) : 0);
    }
    copy_rows(peak.tables, shape, first_row, arrays);
    first_row += peak.tables.shape().lsf_rows;
  }
  return {shape, std::move(arrays)};
}

Subsets join_subsets(std::span<const Subsets> peaks) {
  check_peaks(peaks.size());
  std::vector<std::vector<std::int32_t>> lists(peaks.front().count());
  Index first_view = 0;
  for (const Subsets& peak : peaks) {
    if (peak.count() != std::ssize(lists)) {
      throw InputError("one photopeak has ", lists.size(), " subsets and another ", peak.count(),
                       ": give one number with {subsets}");
    }
    for (Index subset = 0; subset < peak.count(); ++subset) {
      for (const std::int32_t view : peak[subset]) {
        lists[subset].push_back(static_cast<std::int32_t>(first_view + view));
      }
    }
    first_view += peak.views();
  }
  return {first_view, lists};
}

Buffer<float> join_views(std::span<const ScanShape> shapes, std::span<const std::span<const float>> arrays,
                         float absent) {
  const ScanShape shape = joined_shape(shapes);
  check_size("the photopeaks' arrays", arrays.size(), std::ssize(shapes));
  if (std::ranges::all_of(arrays, [](std::span<const float> array) { return array.empty(); })) {
    return {};
  }
  Buffer<float> joined(shape.size(), absent);
  Index first_bin = 0;
  for (std::size_t peak = 0; peak < shapes.size(); ++peak) {
    const Index sinogram = shapes[peak].views * shape.bins;
    if (!arrays[peak].empty()) {
      check_size("a photopeak's array", arrays[peak].size(), shapes[peak].size());
      for (Index slice = 0; slice < shape.slices; ++slice) {
        std::ranges::copy(arrays[peak].subspan(slice * sinogram, sinogram),
                          &joined[slice * shape.views * shape.bins + first_bin]);
      }
    }
    first_bin += sinogram;
  }
  return joined;
}

Scan join_scans(std::span<const Scan> peaks) {
  std::vector<ScanShape> shapes(peaks.size());
  std::ranges::transform(peaks, shapes.begin(), &Scan::shape);
  const auto join = [&](std::span<const float> ScanSpans::*part, float absent) {
    std::vector<std::span<const float>> arrays(peaks.size());
    std::ranges::transform(peaks, arrays.begin(), [&](const Scan& peak) { return peak.spans().*part; });
    return join_views(shapes, arrays, absent);
  };
  return {joined_shape(shapes),
          {join(&ScanSpans::counts, 0), join(&ScanSpans::additive, 0), join(&ScanSpans::slice_normalization, 1),
           join_attenuation(peaks)}};
}

}  // namespace osem
