// S can only shift a row by whole bins, so U picks both the spread's level and the voxel's phase: where it falls
// within its nearest bin. One pass finds each voxel's (level, phase) and bin, and a second numbers the pairs in use.
#include "data/physics/table_builder.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <utility>

#include "data/physics/line_spread.hpp"
#include "data/physics/measured_spread.hpp"
#include "data/support/limits.hpp"
#include "data/support/memory_size.hpp"
#include "data/support/parallel.hpp"
#include "data/support/validity.hpp"

namespace osem {
namespace {

constexpr int phases = 32;
constexpr std::int32_t off_detector = -1;

void check_length(const std::string& what, double length_mm, const std::string& flag) {
  if (!(length_mm >= shortest_mm && length_mm <= longest_mm)) {
    throw InputError(what, " is ", length_mm, " mm: give a positive length with ", flag);
  }
}

void check_radii(const ScanGeometry& scan) {
  if (scan.radius_mm.empty()) {
    throw InputError("the response depends on depth, but the scan has no /radius_mm: give it with {radius}");
  }
  if (scan.radius_mm.size() != scan.angles_deg.size()) {
    throw InputError("/radius_mm has ", scan.radius_mm.size(), " values for ", scan.angles_deg.size(),
                     " views: give one a view, or one for all with {radius}");
  }
  for (std::size_t view = 0; view < scan.radius_mm.size(); ++view) {
    check_length(text("/radius_mm[", view, "]"), scan.radius_mm[view], "{radius}");
  }
}

/// A geometry that has passed every check, with nothing left optional.
struct Layout {
  TableShape shape;  ///< The LSF's sizes are the smallest allowed, until its rows are known.
  std::vector<double> angles_deg;
  std::vector<double> radius_mm;
  double voxel_size_mm = 0;
  double bin_size_mm = 0;
  double centre_bin = 0;
  std::optional<double> row_size_bins;  ///< Only for an axial response.
};

Layout checked_layout(const SystemGeometry& system) {
  const ScanGeometry& scan = system.scan;
  if (scan.angles_deg.empty()) {
    throw InputError("the scan has no /angles_deg: give them with {arc} and {start_angle}, or use {tables}");
  }
  if (!scan.bin_size_mm) {
    throw InputError("the scan has no bin_size_mm: give it with {bin_size}, or use {tables}");
  }
  if (const auto bad = find_bad<double>(scan.angles_deg, [](double angle) { return !std::isfinite(angle); })) {
    throw InputError("/angles_deg[", *bad, "] is ", scan.angles_deg[*bad],
                     ": mend it, or give the angles with {arc} and {start_angle}");
  }
  check_length("the bin size", *scan.bin_size_mm, "{bin_size}");
  check_length("the voxel size", system.grid.voxel_size_mm, "{voxel_size}");
  if (system.grid.nx < 1 || system.grid.ny < 1) {
    throw InputError("the grid is ", system.grid.nx, "x", system.grid.ny, " voxels: give at least 1x1 with {size}");
  }
  if (system.response) {
    std::visit([](const auto& response) { check_response(response); }, *system.response);
  }
  const bool needs_radius = system.response && depends_on_depth(*system.response);
  if (needs_radius) {
    check_radii(scan);
  }
  std::optional<double> row_size_bins;
  if (system.response && system.axial) {
    const double row_size_mm = scan.slice_size_mm.value_or(0);
    if (!(row_size_mm >= shortest_mm && row_size_mm <= longest_mm)) {
      throw InputError("the axial response needs a positive slice_size_mm, which the scan lacks: use {psf_mode} 2d");
    }
    row_size_bins = row_size_mm / *scan.bin_size_mm;
  }
  const auto views = static_cast<Index>(scan.angles_deg.size());
  const TableShape shape{views, system.bins, system.grid.ny, system.grid.nx, 1, system.bins};
  check_shape(shape);
  check_fits_memory(text("tables for ", views, " views of ", shape.nx, "x", shape.ny, " voxels"),
                    2 * views * shape.voxels() * Index{sizeof(std::int32_t)});
  const double centre_bin = scan.centre_bin.value_or(static_cast<double>(system.bins - 1) / 2);
  if (!std::isfinite(centre_bin)) {
    throw InputError("{centre} is ", centre_bin, ": give the bin onto which the axis of rotation projects");
  }
  return {.shape = shape,
          .angles_deg = scan.angles_deg,
          .radius_mm = needs_radius ? scan.radius_mm : std::vector<double>(views),
          .voxel_size_mm = system.grid.voxel_size_mm,
          .bin_size_mm = *scan.bin_size_mm,
          .centre_bin = centre_bin,
          .row_size_bins = row_size_bins};
}

/// For each level, how many bins its spread covers on either side of a voxel's nearest bin.
template <class Spread>
std::vector<std::int32_t> level_reaches(const Spread& spread) {
  std::vector<std::int32_t> reaches;
  for (int level = 0; level < spread.levels(); ++level) {
    const double half_width = spread.half_width(level);
    if (half_width > limits::bins) {
      throw InputError("a voxel spreads over ", 2 * half_width, " bins, and osem takes at most ", 2 * limits::bins,
                       ": {psf}, {radius}, {voxel_size} and {bin_size} must all be in mm");
    }
    reaches.push_back(std::max(1, static_cast<std::int32_t>(std::ceil(half_width))));
  }
  return reaches;
}

/// Where the voxels fall. A key is level * phases + phase.
struct Landing {
  Buffer<std::int32_t> keys;  ///< [views, ny, nx]; or `off_detector`
  Buffer<std::int32_t> bins;  ///< [views, ny, nx]; the nearest one, which may be just past the detector's end
  std::vector<std::uint16_t> key_is_used;  ///< Not bytes: a store to one would make the compiler reload everything.
  Range bin_range{};
  bool some_miss = false;
};

template <class Spread>
Landing place_voxels(const Layout& layout, const Spread& spread, const std::vector<std::int32_t>& reaches) {
  const TableShape& shape = layout.shape;
  Landing landing{.keys = Buffer<std::int32_t>(shape.views * shape.voxels()),
                  .bins = Buffer<std::int32_t>(shape.views * shape.voxels()),
                  .key_is_used = std::vector<std::uint16_t>(reaches.size() * phases)};
  const auto coordinate_mm = [&](Index voxel, Index count) {
    return static_cast<double>(2 * voxel + 1 - count) / 2 * layout.voxel_size_mm;
  };
  // Positions are counted in phases from far left of the detector, so that they are positive and truncation floors.
  constexpr Index margin_bins = 4 * limits::bins;
  constexpr double last_step = 2 * margin_bins * phases;
  const double centre_step = (layout.centre_bin + margin_bins + 0.5) * phases + 0.5;
  const double steps_per_mm = phases / layout.bin_size_mm;

  Range reached{margin_bins, -margin_bins};
  std::mutex mutex;
  parallel_for(shape.views, [&](Index view) {
    std::vector<std::uint16_t> used(landing.key_is_used.size());
    Index lowest = margin_bins;
    Index highest = -margin_bins;
    bool some_miss = false;
    const double sine = std::sin(radians(layout.angles_deg[view]));
    const double cosine = std::cos(radians(layout.angles_deg[view]));
    const double radius_mm = layout.radius_mm[view];
    for (Index iy = 0; iy < shape.ny; ++iy) {
      const double y = coordinate_mm(iy, shape.ny);
      std::int32_t* keys = &landing.keys[(view * shape.ny + iy) * shape.nx];
      std::int32_t* bins = &landing.bins[(view * shape.ny + iy) * shape.nx];
      for (Index ix = 0; ix < shape.nx; ++ix) {
        const double x = coordinate_mm(ix, shape.nx);
        const int level = spread.level(view, radius_mm - x * sine - y * cosine);
        const auto step = static_cast<std::uint32_t>(
            std::clamp((-x * cosine + y * sine) * steps_per_mm + centre_step, 0.0, last_step));
        const Index bin = Index{step / phases} - margin_bins;
        bins[ix] = static_cast<std::int32_t>(bin);
        if (bin + reaches[level] < 0 || bin - reaches[level] >= shape.bins) {
          keys[ix] = off_detector;
          some_miss = true;
          continue;
        }
        keys[ix] = level * phases + static_cast<std::int32_t>(step % phases);
        used[keys[ix]] = 1;
        lowest = std::min(lowest, bin);
        highest = std::max(highest, bin);
      }
    }
    const std::lock_guard lock(mutex);
    std::ranges::transform(used, landing.key_is_used, landing.key_is_used.begin(), std::bit_or<std::uint16_t>{});
    reached = {std::min(reached.begin, lowest), std::max(reached.end, highest + 1)};
    landing.some_miss = landing.some_miss || some_miss;
  });
  if (reached.size() <= 0) {
    throw InputError("no voxel projects onto the detector's ", shape.bins, " bins with the axis at bin ",
                     layout.centre_bin, ": check {centre} and {voxel_size}");
  }
  landing.bin_range = reached;
  return landing;
}

/// What one row of the LSF stands for.
struct Row {
  int level = 0;
  double offset = 0;  ///< From the middle of the voxel's nearest bin, from -1/2 up to 1/2.
  Index reach = 0;
};

/// Integrates each row's spread over the bins, with the voxel's nearest bin in column `origin`.
template <class Spread>
Buffer<float> integrate_rows(const Spread& spread, const std::vector<Row>& rows, Index length, Index origin) {
  const auto count = static_cast<Index>(rows.size());
  Buffer<float> lsf(count * length);
  parallel_blocks(count, phases, [&](Range block) {
    for (Index index = block.begin; index < block.end; ++index) {
      const Row& row = rows[index];
      std::fill_n(&lsf[index * length], length, 0.0F);
      double below = 0;
      for (Index tap = -row.reach; tap <= row.reach; ++tap) {
        const double share = spread.share_below(row.level, static_cast<double>(tap) + 0.5 - row.offset);
        lsf[index * length + origin + tap] = static_cast<float>(share - below);
        below = share;
      }
    }
  });
  return lsf;
}

/// How many taps hold the widest row's spread over the detector's rows; 0 if every spread stays within one.
template <class Spread>
Index count_axial_taps(const Spread& spread, const std::vector<Row>& rows, double row_size_bins) {
  double half_width = 0;
  for (const Row& row : rows) {
    half_width = std::max(half_width, spread.half_width(row.level) / row_size_bins);
  }
  const double taps = 2 * std::ceil(half_width - 0.5) + 1;
  if (taps > limits::axial_taps) {
    throw InputError("a voxel spreads over ", taps, " detector rows, and osem takes at most ", limits::axial_taps,
                     ": check that the response and the slice size are in mm, or use {psf_mode} 2d");
  }
  return taps > 1 ? static_cast<Index>(taps) : 0;
}

/// Integrates each row's spread over the detector's rows. A slice faces the middle of its own, so there is no phase.
/// A lopsided spread says nothing about this direction, and is averaged with its mirror image.
template <class Spread>
Buffer<float> integrate_axially(const Spread& spread, const std::vector<Row>& rows, Index taps, double row_size_bins) {
  Buffer<float> lsf(rows.size() * taps);
  for (Index index = 0; index < std::ssize(rows); ++index) {
    float* row = &lsf[index * taps];
    const int level = rows[index].level;
    if (index > 0 && level == rows[index - 1].level) {
      std::copy_n(row - taps, taps, row);
      continue;
    }
    double within = 0;
    for (Index tap = 0; tap <= taps / 2; ++tap) {
      const double edge = (static_cast<double>(tap) + 0.5) * row_size_bins;
      const double share = spread.share_below(level, edge) - spread.share_below(level, -edge);
      row[taps / 2 - tap] = row[taps / 2 + tap] = static_cast<float>(tap == 0 ? share : (share - within) / 2);
      within = share;
    }
  }
  return lsf;
}

template <class Spread>
Tables build(const Layout& layout, const Spread& spread) {
  const std::vector<std::int32_t> reaches = level_reaches(spread);
  Landing landing = place_voxels(layout, spread, reaches);

  std::vector<Row> rows;
  std::vector<std::int32_t> row_of_key;
  Index widest_reach = 0;
  for (int key = 0; key < std::ssize(landing.key_is_used); ++key) {
    row_of_key.push_back(static_cast<std::int32_t>(rows.size()));
    if (landing.key_is_used[key] != 0) {
      rows.push_back({key / phases, static_cast<double>(key % phases) / phases - 0.5, reaches[key / phases]});
      widest_reach = std::max(widest_reach, rows.back().reach);
    }
  }

  // A voxel that misses the detector takes row 0, shifted until none of it is left on the detector.
  TableShape shape = layout.shape;
  const Index missing_bin = shape.bins + rows.front().reach;
  const Index origin = std::max({landing.bin_range.end - 1, widest_reach, landing.some_miss ? missing_bin : 0});
  shape.lsf_rows = std::ssize(rows);
  shape.lsf_length = origin + std::max(shape.bins - landing.bin_range.begin, widest_reach + 1);
  shape.axial_taps = layout.row_size_bins ? count_axial_taps(spread, rows, *layout.row_size_bins) : 0;
  check_shape(shape);

  TableArrays arrays{.u = std::move(landing.keys),
                     .s = std::move(landing.bins),
                     .lsf = integrate_rows(spread, rows, shape.lsf_length, origin),
                     .normalization = Buffer<float>(shape.views * shape.bins, 1.0F)};
  if (layout.row_size_bins && shape.axial_taps > 0) {
    arrays.lsf_axial = integrate_axially(spread, rows, shape.axial_taps, *layout.row_size_bins);
  }
  parallel_blocks(shape.views * shape.voxels(), shape.voxels(), [&](Range block) {
    for (Index index = block.begin; index < block.end; ++index) {
      const bool misses = arrays.u[index] == off_detector;
      arrays.u[index] = misses ? 0 : row_of_key[arrays.u[index]];
      arrays.s[index] = static_cast<std::int32_t>(origin - (misses ? missing_bin : arrays.s[index]));
    }
  });
  return {shape, std::move(arrays)};
}

}  // namespace

Tables build_tables(const SystemGeometry& system) {
  const Layout layout = checked_layout(system);
  if (!system.response) {
    return build(layout, FootprintSpread(layout.angles_deg, layout.voxel_size_mm / layout.bin_size_mm));
  }
  const double corner_mm = std::hypot(layout.shape.nx - 1, layout.shape.ny - 1) / 2 * layout.voxel_size_mm;
  const double nearest_mm = std::max(0.0, std::ranges::min(layout.radius_mm) - corner_mm);
  const double farthest_mm = std::ranges::max(layout.radius_mm) + corner_mm;
  const auto build_for = [&]<class Kind>(const Kind& response) {
    using Spread = std::conditional_t<std::is_same_v<Kind, MeasuredResponse>, MeasuredSpread, GaussianSpread>;
    return build(layout, Spread(response, layout.bin_size_mm, nearest_mm, farthest_mm));
  };
  return std::visit(build_for, *system.response);
}

}  // namespace osem
