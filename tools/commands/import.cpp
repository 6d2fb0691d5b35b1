
#include "io/files.hpp"
#include "io/raw/dumps.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/request.hpp"
#include "tools/output/provenance.hpp"
#include "tools/support/log.hpp"

namespace osem {
namespace {

struct ImportOptions : RawDumps {
  std::vector<GivenFlag> given;
  FilePath output;
  bool force = false;
  std::vector<Check> accepted;
};

std::string parse_type(const Value& value) { return value.word(); }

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

Exit run_import(const ImportOptions& options) {
  const std::vector<FilePath> table_files =
      given_paths({options.u, options.s, options.lsf, options.normalization, options.subset_table});
  std::vector<FilePath> inputs = given_paths({options.projections, options.additive});
  inputs.insert(inputs.end(), table_files.begin(), table_files.end());
  const RunInputs noted(inputs);
  const OutputFile output(options.output, Content::tables, {noted, options.force});

  const Checks checks = log::checks(options.accepted);
  const ScanArrays arrays = import_counts(options, checks);
  const ScanShape shape{std::ssize(arrays.counts) / options.views / options.bins, options.views, options.bins};
  const auto scan =
      options.projections ? std::optional(ScanView{shape, {arrays.counts, arrays.additive}}) : std::nullopt;
  if (scan && table_files.empty() && !options.size && !options.lsf_length && !options.subsets) {
    write_scan(output, *scan, provenance("import", options.given, noted));
  } else {
    const StoredTables tables = import_tables(options, checks);
    write_tables(output, tables, provenance("import", options.given, noted), scan);
  }
  log::info("wrote ", output.path().string());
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
