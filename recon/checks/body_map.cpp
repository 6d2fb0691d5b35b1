#include "recon/checks/body_map.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>
#include <vector>

#include "data/support/parallel.hpp"
#include "data/support/statistics.hpp"

namespace osem {
namespace {

struct Place {
  double x_mm;
  double y_mm;
};

Place place_of(const BodyMap& body, Index y, Index x) {
  const ImageShape& shape = body.mu.shape();
  return {static_cast<double>(2 * x + 1 - shape.nx) / 2 * body.x_size_mm,
          static_cast<double>(2 * y + 1 - shape.ny) / 2 * body.y_size_mm};
}

std::vector<Place> tissue_of(const BodyMap& body, Index z) {
  std::vector<Place> places;
  for (Index y = 0; y < body.mu.shape().ny; ++y) {
    for (Index x = 0; x < body.mu.shape().nx; ++x) {
      if (body.is_tissue(z, y, x)) {
        places.push_back(place_of(body, y, x));
      }
    }
  }
  return places;
}

/// Evenly spread. A body changes slowly enough along its length that these stand for all.
std::vector<Index> some_slices(Range slices) {
  const Index count = std::min<Index>(slices.size(), 24);
  std::vector<Index> some;
  for (Index index = 0; index < count; ++index) {
    some.push_back(slices.begin + (2 * index + 1) * slices.size() / (2 * count));
  }
  return some;
}

/// Too thick to be a couch's shell.
bool is_inner_tissue(const BodyMap& body, Index z, Index y, Index x) {
  const ImageShape& shape = body.mu.shape();
  return body.is_tissue(z, y, x) && body.is_tissue(z, std::max<Index>(y - 1, 0), x) &&
         body.is_tissue(z, std::min(y + 1, shape.ny - 1), x) && body.is_tissue(z, y, std::max<Index>(x - 1, 0)) &&
         body.is_tissue(z, y, std::min(x + 1, shape.nx - 1));
}

/// From the first to the last voxel of tissue along a row of a slice; an empty range if it has none.
Range tissue_along(const BodyMap& body, Index z, Index y) {
  Range range{0, body.mu.shape().nx};
  while (range.begin < range.end && !body.is_tissue(z, y, range.begin)) {
    ++range.begin;
  }
  while (range.begin < range.end && !body.is_tissue(z, y, range.end - 1)) {
    --range.end;
  }
  return range;
}

/// How far a slice's tissue goes.
struct Extent {
  std::vector<Range> rows{};     ///< Along each.
  std::vector<Range> columns{};  ///< The same.
  Index voxels = 0;
  double farthest_mm = 0;  ///< From the centre.
};

Extent extent_of(const BodyMap& body, Index z) {
  Extent extent{.columns = std::vector<Range>(body.mu.shape().nx)};
  for (Index y = 0; y < body.mu.shape().ny; ++y) {
    const Range row = extent.rows.emplace_back(tissue_along(body, z, y));
    for (Index x = row.begin; x < row.end; ++x) {
      if (body.is_tissue(z, y, x)) {
        Range& column = extent.columns[x];
        column = {column.size() > 0 ? column.begin : y, y + 1};
        ++extent.voxels;
      }
    }
    for (const auto& [x_mm, y_mm] : {place_of(body, y, row.begin), place_of(body, y, row.end - 1)}) {
      extent.farthest_mm = std::max(extent.farthest_mm, row.size() > 0 ? std::hypot(x_mm, y_mm) : 0);
    }
  }
  return extent;
}

/// The lengths over which a slice's tissue reaches the map's side, or lies farther out than `rim_mm`. A slanted cut
/// has one along the rows and one along the columns.
std::vector<double> cuts_mm(const BodyMap& body, const Extent& extent, double rim_mm) {
  const ImageShape& shape = body.mu.shape();
  std::vector<double> cuts;
  for (const bool is_row : {true, false}) {
    const Index last = (is_row ? shape.nx : shape.ny) - 1;
    const double step_mm = is_row ? body.y_size_mm : body.x_size_mm;
    for (const int side : {-1, 1}) {
      cuts.push_back(0);
      for (Index line = 0; line < (is_row ? shape.ny : shape.nx); ++line) {
        const Range tissue = (is_row ? extent.rows : extent.columns)[line];
        const Index end = side < 0 ? tissue.begin : tissue.end - 1;
        const Place place = is_row ? place_of(body, line, end) : place_of(body, end, line);
        const bool is_on_rim =
            (is_row ? place.x_mm : place.y_mm) * side > 0 && std::hypot(place.x_mm, place.y_mm) > rim_mm;
        if (tissue.size() > 0 && (end == (side < 0 ? 0 : last) || is_on_rim)) {
          cuts.back() += step_mm;
        } else if (cuts.back() > 0) {
          cuts.push_back(0);
        }
      }
    }
  }
  return cuts;
}

struct Shadow {
  double from_mm = std::numeric_limits<double>::infinity();
  double to_mm = -std::numeric_limits<double>::infinity();

  void widen(const Shadow& other) { *this = {std::min(from_mm, other.from_mm), std::max(to_mm, other.to_mm)}; }
};

/// Where a slice's tissue lands on the detector in each view, from the axis.
std::vector<Shadow> shadows_of(const BodyMap& body, Index z, std::span<const double> angles_deg) {
  std::vector<Place> outline;
  for (Index y = 0; y < body.mu.shape().ny; ++y) {
    if (const Range tissue = tissue_along(body, z, y); tissue.size() > 0) {
      outline.insert(outline.end(), {place_of(body, y, tissue.begin), place_of(body, y, tissue.end - 1)});
    }
  }
  std::vector<Shadow> shadows;
  for (const double angle_deg : angles_deg) {
    const double sin = std::sin(radians(angle_deg));
    const double cos = std::cos(radians(angle_deg));
    Shadow& shadow = shadows.emplace_back();
    for (const auto& [x_mm, y_mm] : outline) {
      const double across_mm = y_mm * sin - x_mm * cos;
      shadow.widen({across_mm, across_mm});
    }
  }
  return shadows;
}

Verdict verdict_on(double share, double to_warn, double to_refuse) {
  return share > to_refuse ? Verdict::refusal : (share > to_warn ? Verdict::warning : Verdict::passed);
}

}  // namespace

void repeat_end_slices(Image& mu, const Image& coverage) {
  const ImageShape& shape = mu.shape();
  parallel_for(shape.ny, [&](Index y) {
    const auto for_each_voxel = [&](const auto& visit) {
      for (Index z = 0; z < shape.slices; ++z) {
        for (Index x = 0; x < shape.nx; ++x) {
          visit(z, x);
        }
      }
    };
    // Less than 1 at the map's side, which stays as it is.
    std::vector<float> most(shape.nx);
    for_each_voxel([&](Index z, Index x) { most[x] = std::max(most[x], coverage.at(z, y, x)); });
    std::vector<Index> first(shape.nx, shape.slices);
    std::vector<Index> last(shape.nx);
    for_each_voxel([&](Index z, Index x) {
      if (coverage.at(z, y, x) >= most[x] / 2) {
        first[x] = std::min(first[x], z);
        last[x] = z;
      }
    });
    for_each_voxel([&](Index z, Index x) {
      if (const float share = coverage.at(z, y, x); share > 0 && share < 0.999F * most[x]) {
        mu.at(z, y, x) *= most[x] / share;
      }
    });
    for_each_voxel([&](Index z, Index x) {
      if (z < first[x] || z > last[x]) {
        mu.at(z, y, x) = mu.at(z < first[x] ? first[x] : last[x], y, x);
      }
    });
  });
}

Finding check_ends(const BodyMap& body, const Image& coverage, double slice_size_mm, Index first_row) {
  std::vector<Index> repeated(body.slices.size());
  Index widest = 0;
  for (Index z = body.slices.begin; z < body.slices.end; ++z) {
    Index inner = 0;
    for (Index y = 0; y < body.mu.shape().ny; ++y) {
      for (Index x = 0; x < body.mu.shape().nx; ++x) {
        if (is_inner_tissue(body, z, y, x)) {
          ++inner;
          repeated[z - body.slices.begin] += coverage.at(z, y, x) < 0.5F ? 1 : 0;
        }
      }
    }
    widest = std::max(widest, inner);
  }
  // Less is the crown of a head, or a couch.
  const auto is_missed = [widest](Index voxels) { return 20 * voxels > widest; };
  const Index missed = std::ranges::count_if(repeated, is_missed);
  if (missed == 0) {
    return passed(Check::coverage, "the map holds the body's length in the slices that face active rows");
  }
  const Index before = std::ranges::find_if_not(repeated, is_missed) - repeated.begin();
  const Index after = missed - before;
  const std::string words =
      text("ends within the body, and does not cover the first ", before, " and the last ", after, " of the ",
           body.slices.size(), " slices that face active rows (", static_cast<double>(missed) * slice_size_mm, " mm)");
  constexpr double harmless_mm = 5;
  if (std::max(before, after) == 1 && slice_size_mm <= harmless_mm) {
    return doubt(Check::coverage, words, ": its nearest slice is repeated there");
  }
  return refusal(Check::coverage, words, ": give a longer map, or {active_rows} ",
                 first_row + body.slices.begin + before, ":", first_row + body.slices.end - after);
}

Clipping find_clipping(const BodyMap& body, std::optional<double> round_field) {
  const std::vector<Index> slices = some_slices(body.slices);
  std::vector<Extent> extents(slices.size());
  parallel_for(std::ssize(slices), [&](Index index) { extents[index] = extent_of(body, slices[index]); });
  double area_mm2 = 0;
  double farthest_mm = 0;
  for (const Extent& extent : extents) {
    area_mm2 += static_cast<double>(extent.voxels) * body.x_size_mm * body.y_size_mm;
    farthest_mm = std::max(farthest_mm, extent.farthest_mm);
  }
  const double radius_mm = round_field.value_or(0) * body.x_size_mm;
  const double blur_mm = std::max(1.25 * body.x_size_mm, radius_mm / 100);
  const bool is_round = round_field && farthest_mm < radius_mm + blur_mm;
  if (area_mm2 == 0) {
    return {};
  }
  const double trunk_radius_mm = std::sqrt(area_mm2 / static_cast<double>(slices.size()) / std::numbers::pi);
  double caps_mm2 = 0;
  double half_discs_mm2 = 0;
  for (const Extent& extent : extents) {
    for (const double cut :
         cuts_mm(body, extent, is_round ? radius_mm - blur_mm : std::numeric_limits<double>::infinity())) {
      const double half_disc_mm2 = std::numbers::pi / 8 * cut * cut;
      half_discs_mm2 += half_disc_mm2;
      caps_mm2 += std::min(cut * cut * cut / (12 * trunk_radius_mm), half_disc_mm2);
    }
  }
  return {caps_mm2 / (area_mm2 + caps_mm2), half_discs_mm2 / (area_mm2 + half_discs_mm2)};
}

Finding check_orbit(const BodyMap& body, const ScanGeometry& geometry) {
  std::vector<double> shares;
  for (const Index z : some_slices(body.slices)) {
    const std::vector<Place> tissue = tissue_of(body, z);
    Index behind = 0;
    for (std::size_t view = 0; view < geometry.angles_deg.size(); ++view) {
      const double sin = std::sin(radians(geometry.angles_deg[view]));
      const double cos = std::cos(radians(geometry.angles_deg[view]));
      const double radius_mm = geometry.radius_mm[view];
      behind += std::ranges::count_if(tissue, [=](Place at) { return at.x_mm * sin + at.y_mm * cos > radius_mm; });
    }
    if (!tissue.empty()) {
      shares.push_back(static_cast<double>(behind) / static_cast<double>(tissue.size() * geometry.angles_deg.size()));
    }
  }
  // The median slice, since shoulders lie beyond the orbit of a scan of the brain.
  const double share = quantile(shares, 0.5);
  const Verdict verdict = verdict_on(share, 0.025, 0.05);
  if (verdict == Verdict::passed) {
    return passed(Check::orbit, "the detector stays outside the body");
  }
  return {
      Check::orbit, verdict,
      text("the orbit's radius is as little as ", std::ranges::min(geometry.radius_mm), " mm, which puts ",
           std::lround(100 * share), " % of the map's body behind the detector: give the radius in mm with {radius}")};
}

Finding check_shadow(const BodyMap& body, const ScanGeometry& geometry, const ScanShape& shape,
                     std::span<const float> counts) {
  // The response spreads counts this far past the body.
  const double bin_mm = geometry.bin_size_mm.value_or(body.x_size_mm);
  const double blur_mm = std::max(10.0, bin_mm + body.x_size_mm);
  const auto blur_rows = static_cast<Index>(std::ceil(blur_mm / geometry.slice_size_mm.value_or(bin_mm)));
  const double centre_bin = geometry.centre_bin.value_or(static_cast<double>(shape.bins - 1) / 2);
  std::vector<std::vector<Shadow>> shadows(shape.slices);
  parallel_for(shape.slices,
               [&](Index row) { shadows[row] = shadows_of(body, body.slices.begin + row, geometry.angles_deg); });
  double all = 0;
  double outside = 0;
  for (Index line = 0; line < shape.slices * shape.views; ++line) {
    const Index row = line / shape.views;
    Shadow shadow;
    for (Index near = std::max<Index>(row - blur_rows, 0); near < std::min(row + blur_rows + 1, shape.slices); ++near) {
      shadow.widen(shadows[near][line % shape.views]);
    }
    const std::span<const float> bins = counts.subspan(line * shape.bins, shape.bins);
    for (Index bin = 1; bin < shape.bins; ++bin) {
      // Squared counts give little weight to scatter and septal penetration. Two bins' product is that without noise.
      const double weight = static_cast<double>(std::max(bins[bin - 1], 0.0F)) * std::max(bins[bin], 0.0F);
      const double across_mm = (static_cast<double>(bin) - 0.5 - centre_bin) * bin_mm;
      all += weight;
      outside += across_mm < shadow.from_mm - blur_mm || across_mm > shadow.to_mm + blur_mm ? weight : 0;
    }
  }
  const double share = all > 0 ? outside / all : 0;
  const Verdict verdict = verdict_on(share, 0.1, 0.2);
  return {
      Check::coverage, verdict,
      text(std::lround(100 * share), " % of the activity lies outside the map's body",
           verdict == Verdict::passed ? ""
                                      : ", so the map does not cover it: give its own, or move it with {mu_shift}")};
}

}  // namespace osem
