#include "io/raw/dumps.hpp"

#include "data/support/validity.hpp"
#include "io/raw/raw_type.hpp"

namespace osem {
namespace {

RawFile raw_file(const RawDumps& dumps, const FilePath& path, const std::string& type) {
  return {path, type, dumps.big_endian ? std::endian::big : std::endian::little};
}

/// `setting` is the one that gave the file's type. `fits` says whether the file may hold so many values.
void check_type(const Checks& checks, const RawFile& file, const char* setting,
                const std::function<bool(Index)>& fits) {
  const std::optional<Misreading> wrong = find_misreading(file, fits);
  if (!wrong) {
    checks.report(file.path.string(), passed(Check::raw_type, "its values look like ", file.type));
    return;
  }
  const RawFile& likelier = wrong->likelier;
  const char* order = likelier.byte_order == std::endian::big ? " with {big_endian}" : " without {big_endian}";
  checks.report(file.path.string(),
                refusal(Check::raw_type, "read as ", file.type, ", ", wrong->mark, ": give ", setting, " ",
                        likelier.type, likelier.byte_order == file.byte_order ? "" : order));
}

/// How many rows of `row_size` values the file holds, which must be `rows` if that is given. Checks its type too.
Index count_rows(const Checks& checks, const RawFile& file, const char* type_setting, Index row_size,
                 std::optional<Index> rows = {}) {
  const auto fits = [&](Index values) { return values % row_size == 0 && (!rows || values / row_size == *rows); };
  const Index size = raw_size(file);
  if (!fits(size)) {
    throw InputError(file.path.string(), ": has ", size, " ", file.type, " values, which is not ",
                     rows ? text(*rows, " x ") : "a multiple of ", row_size, ": check ", type_setting,
                     " and the sizes given");
  }
  check_type(checks, file, type_setting, fits);
  return size / row_size;
}

std::optional<SubsetTable> import_subsets(const RawDumps& dumps) {
  if (dumps.subset_table.has_value() != dumps.subsets.has_value()) {
    throw InputError("{subset_table} and {subsets}, its number of rows, go together: give both or neither");
  }
  if (!dumps.subset_table) {
    return std::nullopt;
  }
  const Buffer<std::int32_t> views = read_raw_indices(raw_file(dumps, *dumps.subset_table, dumps.index_type));
  SubsetTable table{{views.begin(), views.end()}, dumps.subsets};
  about_file(*dumps.subset_table, [&] { Subsets::choose(dumps.views, std::nullopt, table); });
  return table;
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

}  // namespace

StoredTables import_tables(const RawDumps& dumps, const Checks& checks) {
  if (!dumps.u || !dumps.s || !dumps.lsf || !dumps.size) {
    throw InputError("tables need all of {u}, {s}, {lsf} and {size}; a scan alone needs only {projections}");
  }
  const RawFile u = raw_file(dumps, *dumps.u, dumps.index_type);
  const RawFile s = raw_file(dumps, *dumps.s, dumps.index_type);
  const RawFile lsf = raw_file(dumps, *dumps.lsf, dumps.value_type);
  const Index length = dumps.lsf_length.value_or(3 * dumps.bins);
  const TableShape shape{
      dumps.views, dumps.bins, dumps.size->ny, dumps.size->nx, count_rows(checks, lsf, "{value_type}", length), length};
  check_shape(shape);
  count_rows(checks, u, "{index_type}", shape.voxels(), shape.views);
  count_rows(checks, s, "{index_type}", shape.voxels(), shape.views);
  Buffer<float> normalization(shape.views * shape.bins, 1.0F);
  if (dumps.normalization) {
    const RawFile file = raw_file(dumps, *dumps.normalization, dumps.value_type);
    count_rows(checks, file, "{value_type}", shape.bins, shape.views);
    normalization = read_raw_values(file);
  }
  return {Tables(shape, {read_raw_indices(u), read_raw_indices(s), read_raw_values(lsf), std::move(normalization)}),
          import_subsets(dumps)};
}

ScanArrays import_counts(const RawDumps& dumps, const Checks& checks) {
  if (!dumps.projections) {
    return dumps.additive ? throw InputError("{additive} belongs to a scan: give {projections} too") : ScanArrays{};
  }
  const RawFile counts = raw_file(dumps, *dumps.projections, dumps.count_type);
  const ScanShape shape{count_rows(checks, counts, "{count_type}", dumps.views * dumps.bins), dumps.views, dumps.bins};
  about_file(counts.path, [&] { check_shape(shape); });
  ScanArrays arrays{import_sinograms(counts, shape)};
  if (dumps.additive) {
    const RawFile additive = raw_file(dumps, *dumps.additive, dumps.value_type);
    count_rows(checks, additive, "{value_type}", shape.views * shape.bins, shape.slices);
    arrays.additive = import_sinograms(additive, shape);
  }
  return arrays;
}

}  // namespace osem
