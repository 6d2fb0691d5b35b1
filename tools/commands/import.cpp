#include <functional>

#include "data/support/validity.hpp"
#include "io/files.hpp"
#include "io/raw/raw.hpp"
#include "io/raw/raw_type.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/shared_flags.hpp"
#include "tools/support/log.hpp"
#include "tools/output/data_output.hpp"
#include "tools/output/provenance.hpp"

namespace osem {
namespace {

struct ImportOptions {
  std::vector<GivenFlag> given;
  FilePath output;
  bool force = false;
  Index views = 0;
  Index bins = 0;
  std::optional<GridSize> size;
  std::optional<Index> lsf_length;
  std::optional<Index> subsets;
  std::optional<FilePath> u;
  std::optional<FilePath> s;
  std::optional<FilePath> lsf;
  std::optional<FilePath> normalization;
  std::optional<FilePath> subset_table;
  std::optional<FilePath> projections;
  std::optional<FilePath> additive;
  std::string index_type = "int32";
  std::string value_type = "float32";
  std::string count_type = "float32";
  bool big_endian = false;
  std::vector<Check> accepted;

  [[nodiscard]] RawFile raw(const FilePath& path, const std::string& type) const {
    return {path, type, big_endian ? std::endian::big : std::endian::little};
  }
};

std::string parse_type(std::string_view word) { return std::string(word); }

void declare_import(Flags& flags, ImportOptions& options) {
  flags.record_in(options.given);
  flags.add("-o,--output", "FILE.h5", options.output, parse_path, "Where to save all the arrays")
      .unrecorded()
      .required = true;
  add_force_flag(flags, options.force);
  flags.add("--views", "N", options.views, parse_count, "Views in a sinogram").required = true;
  flags.add("--bins", "N", options.bins, parse_count, "Bins in a view").required = true;
  flags.group("Tables");
  flags.add("--size", "N|NXxNY", options.size, parse_size, "Voxels in a slice");
  flags.add("--u", "FILE", options.u, parse_path, "[views][ny][nx] indices");
  flags.add("--s", "FILE", options.s, parse_path, "[views][ny][nx] indices");
  flags.add("--lsf", "FILE", options.lsf, parse_path, "[rows][length] values");
  flags.add("--lsf-length", "N", options.lsf_length, parse_count, "Length of a row (default: 3 x bins)");
  flags.add("--normalization", "FILE", options.normalization, parse_path, "[views][bins] values (default: all 1)");
  flags.add("--subset-table", "FILE", options.subset_table, parse_path, "[subsets][views each] indices; optional");
  flags.add("--subsets", "M", options.subsets, parse_count, "Rows of the subset table");
  flags.group("Scan");
  flags.add("--projections", "FILE", options.projections, parse_path, "[slices][views][bins] counts");
  flags.add("--additive", "FILE", options.additive, parse_path, "[slices][views][bins] values; optional");
  flags.group("Types (int8 to int64, uint8 to uint64, float32, float64)");
  flags.add("--index-type", "TYPE", options.index_type, parse_type, "Of indices (default: int32)");
  flags.add("--value-type", "TYPE", options.value_type, parse_type, "Of values (default: float32)");
  flags.add("--count-type", "TYPE", options.count_type, parse_type, "Of counts (default: float32)");
  flags.add_switch("--big-endian", options.big_endian, "The files are big-endian (default: little)");
  add_accept_flag(flags, options.accepted);
}

/// `flag` is the one that gave the file's type. `fits` says whether the file may hold so many values.
void check_type(const Checks& checks, const RawFile& file, const char* flag, const std::function<bool(Index)>& fits) {
  const std::optional<Misreading> wrong = find_misreading(file, fits);
  if (!wrong) {
    checks.report(file.path.string(), passed(Check::raw_type, "its values look like ", file.type));
    return;
  }
  const RawFile& likelier = wrong->likelier;
  const char* order = likelier.byte_order == std::endian::big ? " with --big-endian" : " without --big-endian";
  checks.report(file.path.string(), refusal(Check::raw_type, "read as ", file.type, ", ", wrong->mark, ": give ", flag,
                                            " ", likelier.type, likelier.byte_order == file.byte_order ? "" : order));
}

/// How many rows of `row_size` values the file holds, which must be `rows` if that is given. Checks its type too.
Index count_rows(const Checks& checks, const RawFile& file, const char* type_flag, Index row_size,
                 std::optional<Index> rows = {}) {
  const auto fits = [&](Index values) { return values % row_size == 0 && (!rows || values / row_size == *rows); };
  const Index size = raw_size(file);
  if (!fits(size)) {
    throw InputError(file.path.string(), ": has ", size, " ", file.type, " values, which is not ",
                     rows ? text(*rows, " x ") : "a multiple of ", row_size, ": check ", type_flag,
                     " and the sizes given");
  }
  check_type(checks, file, type_flag, fits);
  return size / row_size;
}

std::optional<SubsetTable> import_subsets(const ImportOptions& options) {
  if (options.subset_table.has_value() != options.subsets.has_value()) {
    throw InputError("--subset-table and --subsets, its number of rows, go together: give both or neither");
  }
  if (!options.subset_table) {
    return std::nullopt;
  }
  const Buffer<std::int32_t> views = read_raw_indices(options.raw(*options.subset_table, options.index_type));
  SubsetTable table{{views.begin(), views.end()}, options.subsets};
  about_file(*options.subset_table, [&] { Subsets::choose(options.views, std::nullopt, table); });
  return table;
}

StoredTables import_tables(const ImportOptions& options, const Checks& checks) {
  if (!options.u || !options.s || !options.lsf || !options.size) {
    throw InputError("tables need all of --u, --s, --lsf and --size; a scan alone needs only --projections");
  }
  const RawFile u = options.raw(*options.u, options.index_type);
  const RawFile s = options.raw(*options.s, options.index_type);
  const RawFile lsf = options.raw(*options.lsf, options.value_type);
  const Index length = options.lsf_length.value_or(3 * options.bins);
  const TableShape shape{
      options.views, options.bins, options.size->ny, options.size->nx, count_rows(checks, lsf, "--value-type", length),
      length};
  check_shape(shape);
  count_rows(checks, u, "--index-type", shape.voxels(), shape.views);
  count_rows(checks, s, "--index-type", shape.voxels(), shape.views);
  Buffer<float> normalization(shape.views * shape.bins, 1.0F);
  if (options.normalization) {
    const RawFile file = options.raw(*options.normalization, options.value_type);
    count_rows(checks, file, "--value-type", shape.bins, shape.views);
    normalization = read_raw_values(file);
  }
  return {Tables(shape, {read_raw_indices(u), read_raw_indices(s), read_raw_values(lsf), std::move(normalization)}),
          import_subsets(options)};
}

/// Negative counts are kept as they are, for `recon` to warn of.
Buffer<float> import_sinograms(const RawFile& file, const ScanShape& shape) {
  Buffer<float> values = read_raw_values(file);
  if (const auto bad = find_bad<float>(values, [](float value) { return !std::isfinite(value); })) {
    throw InputError(file.path.string(), ": ", element_name("value", *bad, {shape.slices, shape.views, shape.bins}),
                     " is ", values[*bad], ": counts must be finite; check the type and the byte order");
  }
  return values;
}

Exit run_import(const ImportOptions& options) {
  const std::vector<FilePath> table_files =
      given_paths({options.u, options.s, options.lsf, options.normalization, options.subset_table});
  std::vector<FilePath> inputs = given_paths({options.projections, options.additive});
  inputs.insert(inputs.end(), table_files.begin(), table_files.end());
  const RunInputs noted(inputs);
  const DataOutput output(options.output, Content::tables, {noted, options.force});

  const Checks checks = log::checks(options.accepted);
  ScanArrays arrays;
  std::optional<ScanView> scan;
  if (options.projections) {
    const RawFile counts = options.raw(*options.projections, options.count_type);
    const ScanShape shape{count_rows(checks, counts, "--count-type", options.views * options.bins), options.views,
                          options.bins};
    about_file(counts.path, [&] { check_shape(shape); });
    arrays.counts = import_sinograms(counts, shape);
    if (options.additive) {
      const RawFile additive = options.raw(*options.additive, options.value_type);
      count_rows(checks, additive, "--value-type", shape.views * shape.bins, shape.slices);
      arrays.additive = import_sinograms(additive, shape);
    }
    scan = ScanView{shape, {arrays.counts, arrays.additive}};
  } else if (options.additive) {
    throw InputError("--additive belongs to a scan: give --projections too");
  }
  if (scan && table_files.empty() && !options.size && !options.lsf_length && !options.subsets) {
    output.write(*scan, provenance("import", options.given, noted));
  } else {
    const StoredTables tables = import_tables(options, checks);
    output.write(tables, provenance("import", options.given, noted), scan);
  }
  return Exit::success;
}

}  // namespace

Command import_command() {
  return make_command({.name = "import",
                       .summary = "Convert raw binary dumps of tables and sinograms to HDF5",
                       .example = "osem import --views 84 --bins 84 --size 42 --u u.bin --s s.bin --lsf lsf.bin "
                                  "--projections counts.bin -o study.h5"},
                      declare_import, run_import);
}

}  // namespace osem
