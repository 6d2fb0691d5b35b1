#include "recon/model/scanner.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cmath>
#include <functional>

#include "data/metadata.hpp"
#include "data/physics/table_builder.hpp"
#include "data/support/limits.hpp"
#include "recon/model/geometry_overrides.hpp"
#include "recon/model/response_choice.hpp"
#include "recon/model/setting_words.hpp"

namespace osem {
namespace {

/// The overrides that are numbers, with their names and the attributes that record them.
struct Override {
  const char* setting;
  const char* attribute;
  std::optional<double> GeometryOptions::*value;
};

constexpr std::array overrides{Override{"{bin_size}", "bin_size_mm", &GeometryOptions::bin_size_mm},
                               Override{"{radius}", "radius_mm", &GeometryOptions::radius_mm},
                               Override{"{start_angle}", "start_angle_deg", &GeometryOptions::start_angle_deg},
                               Override{"{arc}", "arc_deg", &GeometryOptions::arc_deg},
                               Override{"{centre}", "centre_bin", &GeometryOptions::centre_bin}};

Attributes geometry_settings(const GeometryOptions& options) {
  Attributes settings;
  for (const Override& entry : overrides) {
    if (const std::optional<double>& value = options.*entry.value) {
      settings[entry.attribute] = *value;
    }
  }
  if (options.direction) {
    settings["direction"] = to_word(*options.direction);
  }
  return settings;
}

/// Attenuation must follow the orbit that the tables were built for, so the overrides that they record fill the gaps.
GeometryOptions with_recorded_overrides(GeometryOptions options, const Attributes& recorded) {
  for (const Override& entry : overrides) {
    options.*entry.value = either(options.*entry.value, find_number(recorded, entry.attribute));
  }
  if (const std::string direction = find_text(recorded, "direction"); !options.direction && !direction.empty()) {
    options.direction = choice_named<Direction>(direction);
  }
  return options;
}

/// Those that were given and can matter only to tables that are built.
std::vector<std::string> building_settings(const Measurement& scan) {
  std::vector<std::string> names = response_settings(scan.study, scan.peak);
  if (scan.is_attenuated()) {
    return names;
  }
  for (const Override& entry : overrides) {
    if (scan.study.geometry.*entry.value) {
      names.emplace_back(entry.setting);
    }
  }
  if (scan.study.geometry.direction) {
    names.emplace_back("{direction}");
  }
  return names;
}

ScanGeometry chosen_geometry(ScanGeometry geometry, Index views, const GeometryOptions& options,
                             const GridDefaults& grid) {
  geometry.slice_size_mm = either(grid.spacing.slice_size_mm, geometry.slice_size_mm);
  return apply_overrides(std::move(geometry), views, options);
}

PatientGrid make_grid(const StoredTables& stored, const ScanGeometry& geometry, const ScanHeader& scan,
                      const GridDefaults& grid) {
  const TableShape& shape = stored.tables.shape();
  return {{grid.slices.value_or(scan.shape.slices), shape.ny, shape.nx},
          {stored.voxel_size_mm, geometry.slice_size_mm},
          scan.acquisition.axis};
}

/// As wide as the detector.
GridSize covering_size(Index bins, const ScanGeometry& geometry, const std::optional<double>& voxel_size_mm) {
  constexpr double rounding = 1e-3;
  const double bins_per_voxel = voxel_size_mm && geometry.bin_size_mm ? *voxel_size_mm / *geometry.bin_size_mm : 1;
  const double voxels = std::ceil(static_cast<double>(bins) / bins_per_voxel - rounding);
  const auto side = static_cast<Index>(std::clamp(voxels, 1.0, static_cast<double>(limits::grid_side)));
  return {side, side};
}

void warn_of_no_response(const Measurement& scan) {
  const std::optional<std::string> suggestion = suggest_response(scan);
  const char* choices = scan.modality() == Modality::pet ? "give {psf} SIGMA_MM,0 or {tables}"
                                                         : "give {collimator} NAME, {psf} SIGMA0_MM,SLOPE or {tables}";
  scan.checks.report("", doubt(Check::response, "no detector response is given, so none is modelled: ",
                               suggestion ? "the file suggests " + *suggestion : choices));
}

/// Leaves the axial response out of a single slice, which would lose the counts that it spreads to other rows.
void check_axial(ChosenResponse& chosen, const Measurement& scan, Index slices, const ScanGeometry& geometry) {
  if (chosen.axial && slices == 1 && !scan.study.response.psf_mode) {
    scan.checks.note("there is one slice, so the response is modelled within it, as with {psf_mode} 2d");
    chosen.axial = false;
    chosen.settings["psf_mode"] = to_word(PsfMode::in_plane);
  }
  if (chosen.axial && !geometry.slice_size_mm && geometry.bin_size_mm && !geometry.angles_deg.empty()) {
    throw InputError(scan.file.string(), ": gives no distance between rows, which the axial response needs: give ",
                     "{slice_size}, or {psf_mode} 2d");
  }
}

void check_scan_fits(const TableShape& tables, const Measurement& scan) {
  const ScanShape& shape = scan.header.shape;
  try {
    check_fits(tables, shape);
  } catch (const InputError& error) {
    const bool reversed = (shape.slices == tables.bins && shape.views == tables.views) ||
                          (shape.views == tables.bins && shape.bins == tables.views);
    throw InputError(scan.file.string(), ": ", error.what(), reversed ? reversed_axes_remedy : "");
  }
}

StoredTables cached(TableCache* cache, const std::string& key, const std::function<StoredTables()>& make) {
  if (cache == nullptr) {
    return make();
  }
  return cache->find([&](const auto& entry) { return entry.first == key; }, [&] { return std::pair(key, make()); })
      .second;
}

/// Equal only for equal tables. The response's settings hold every number that it was made from.
std::string key_of(const SystemGeometry& system, const Attributes& response) {
  const ScanGeometry& scan = system.scan;
  return fmt::format("{} {} {} {} {} {} {} {};{};{};{}", system.bins, system.grid.ny, system.grid.nx,
                     system.grid.voxel_size_mm, system.axial, scan.bin_size_mm.value_or(NAN),
                     scan.slice_size_mm.value_or(NAN), scan.centre_bin.value_or(NAN), fmt::join(scan.angles_deg, " "),
                     fmt::join(scan.radius_mm, " "), json_text(response));
}

Scanner read_scanner(const TablesInput& input, const Measurement& scan, const GridOptions& options,
                     const GridDefaults& grid, TableCache* cache) {
  const FilePath file = input.name;
  if (const std::vector<std::string> unused = building_settings(scan); !unused.empty()) {
    throw InputError(unused.front(), " has no effect with {tables}, which already hold the geometry and the ",
                     "response: leave out one of the two");
  }
  const TableHints hints{.scan = scan.source ? std::optional(scan.header.shape) : std::nullopt,
                         .size = either(options.size, grid.size)};
  const ScanShape hinted = hints.scan.value_or(ScanShape{});
  const std::string key =
      text(hinted.views, " ", hinted.bins, " ", to_word(hints.size.value_or(GridSize{})), " in ", input.name);
  StoredTables stored = cached(cache, key, [&] { return input.read(hints); });
  const TableShape& shape = stored.tables.shape();
  const GridSize size{shape.ny, shape.nx};
  if (options.size && *options.size != size) {
    throw InputError(file.string(), ": the tables' grid is ", to_word(size), " but {size} is ", to_word(*options.size),
                     ": leave out {size}");
  }
  if (options.voxel_size_mm && stored.voxel_size_mm && options.voxel_size_mm != stored.voxel_size_mm) {
    throw InputError(file.string(), ": voxel_size_mm is ", *stored.voxel_size_mm, " but {voxel_size} is ",
                     *options.voxel_size_mm, ", which cannot change the tables: leave it out");
  }
  if (scan.source) {
    check_scan_fits(shape, scan);
  }
  if (stored.tables.has_negative_lsf()) {
    scan.checks.report(file.string(), doubt(Check::tables, "/LSF has negative values, so an image may have them too"));
  }
  stored.voxel_size_mm = either(stored.voxel_size_mm, either(options.voxel_size_mm, grid.spacing.voxel_size_mm));
  GeometryOptions chosen = scan.study.geometry;
  if (scan.is_attenuated()) {
    chosen = about_file(file, [&] { return with_recorded_overrides(chosen, stored.recorded); });
  }
  const ScanHeader& header = scan.header;
  const ScanGeometry geometry = chosen_geometry(header.geometry, shape.views, chosen, grid);
  const PatientGrid voxels = make_grid(stored, geometry, header, grid);
  return {.stored = std::move(stored),
          .file = file,
          .geometry = geometry,
          .grid = voxels,
          .settings = merged({{"tables", file.string()}, {"size", to_word(size)}}, geometry_settings(chosen))};
}

}  // namespace

Scanner load_scanner(const Measurement& scan, const GridOptions& options, const GridDefaults& grid, TableCache* cache) {
  if (scan.peak.tables) {
    return read_scanner(*scan.peak.tables, scan, options, grid, cache);
  }
  if (!scan.source) {
    throw InputError("the scanner is unknown: give {tables} FILE, or {like} SCAN for a scan's geometry");
  }
  if (scan.header.has_tables) {
    const std::vector<std::string> asked = building_settings(scan);
    if (asked.empty()) {
      scan.checks.note("using the tables in ", scan.file.string());
      const auto read = [&](const TableHints& hints) {
        return about_file(scan.file, [&] { return scan.source->read_tables(hints); });
      };
      return read_scanner({scan.file.string(), read}, scan, options, grid, nullptr);
    }
    scan.report(
        doubt(Check::tables, "its tables are not used, because ", asked.front(), " asks for tables from geometry"));
  }
  return build_scanner(scan, options, grid, cache);
}

Scanner build_scanner(const Measurement& scan, const GridOptions& options, const GridDefaults& grid,
                      TableCache* cache) {
  const ScanShape& shape = scan.header.shape;
  const ScanGeometry geometry = chosen_geometry(scan.header.geometry, shape.views, scan.study.geometry, grid);
  ChosenResponse chosen = choose_response(scan);
  check_axial(chosen, scan, grid.slices.value_or(shape.slices), geometry);
  const std::optional<double> voxel_size_mm =
      either(options.voxel_size_mm, either(grid.spacing.voxel_size_mm, geometry.bin_size_mm));
  const GridSize size = either(options.size, grid.size).value_or(covering_size(shape.bins, geometry, voxel_size_mm));
  SystemGeometry system{.scan = geometry,
                        .bins = shape.bins,
                        .grid{size.ny, size.nx, voxel_size_mm.value_or(1)},
                        .response = chosen.response,
                        .axial = chosen.axial};
  if (!voxel_size_mm && !chosen.response) {
    // Voxels are as wide as bins and nothing else is in mm, so the tables are the same for any bin size.
    system.scan.bin_size_mm = 1;
  }
  StoredTables stored = cached(cache, key_of(system, chosen.settings), [&] {
    return StoredTables{about_file(scan.file, [&] { return build_tables(system); })};
  });
  stored.voxel_size_mm = voxel_size_mm;
  if (!chosen.response && !chosen.declined) {
    warn_of_no_response(scan);
  }
  Attributes settings = merged(chosen.settings, geometry_settings(scan.study.geometry));
  settings["size"] = to_word(size);
  if (geometry.bin_size_mm) {
    settings["bin_size_mm"] = *geometry.bin_size_mm;
  }
  return {.stored = stored,
          .file = scan.file,
          .built = true,
          .geometry = geometry,
          .grid = make_grid(stored, geometry, scan.header, grid),
          .settings = std::move(settings)};
}

Range slices_to_compute(const Scanner& scanner, Range wanted, const Checks& checks, bool has_prior) {
  const Range all{0, scanner.grid.shape.slices};
  if (!(scanner.stored.tables.couples_slices() || has_prior) || wanted == all) {
    return wanted;
  }
  checks.note(has_prior ? "the prior" : "the axial response", " couples the slices, so all ", all.size(),
              " are computed and ", to_word(wanted), " are kept");
  return all;
}

}  // namespace osem
