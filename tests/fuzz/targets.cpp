#include "tests/fuzz/targets.hpp"

#include <array>
#include <map>

#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "io/csv/csv.hpp"
#include "io/csv/list_file.hpp"
#include "io/csv/measured_response.hpp"
#include "io/formats/formats.hpp"
#include "io/interfile/interfile.hpp"
#include "io/nifti/nifti.hpp"
#include "io/numpy/numpy.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tools/flags/config.hpp"
#include "tools/flags/set_flags.hpp"
#include "tools/flags/values.hpp"

namespace osem {
namespace {

/// Beside the files that inputs may name.
FilePath as_file(std::string_view bytes) {
  static const ScratchFolder folder("fuzz");
  static const std::array named{folder.write("data.s", std::string(4096, '\x41')),
                                folder.write("orbit.cor", "15\n16\n17\n18\n19\n20\n")};
  return folder.write("input", bytes);
}

void expect(bool holds, const char* claim) {
  if (!holds) {
    throw std::logic_error(text("it is not true that ", claim));
  }
}

template <class Work>
bool accepts(Work work) {
  try {
    work();
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void read_as_scan(const ScanSource& source) {
  const ScanHeader& header = source.header();
  const ScanShape& shape = header.shape;
  for (const auto* values : {&header.geometry.angles_deg, &header.geometry.radius_mm,
                             &header.acquisition.view_duration_s, &header.acquisition.view_start_s}) {
    expect(values->empty() || std::ssize(*values) == shape.views, "each view has one value");
  }
  const Range slices{shape.slices / 2, shape.slices};
  const ScanArrays arrays = source.read(slices, {std::ssize(header.acquisition.windows) - 1, 0});
  expect(std::ssize(arrays.counts) == slices.size() * shape.views * shape.bins, "the counts fill their shape");
}

bool read_arrays(const InputFormat& format, std::string_view bytes) {
  const FilePath file = as_file(bytes);
  if (!format.recognises(InputFile(file))) {
    return false;
  }
  accepts([&] { format.read_summary(file); });
  const bool is_scan = accepts([&] { read_as_scan(*format.open_scan(file)); });
  return accepts([&] { upright(format.read_volume(file)); }) || is_scan;
}

bool fuzz_interfile(std::string_view bytes) {
  return read_arrays(
      {"", interfile::is_interfile, interfile::read_summary, interfile::open_scan, interfile::read_volume}, bytes);
}

bool fuzz_nifti(std::string_view bytes) {
  return read_arrays({"", nifti::is_nifti, nifti::read_summary, nifti::open_scan, nifti::read_volume}, bytes);
}

bool fuzz_numpy(std::string_view bytes) {
  return read_arrays({"", numpy::is_numpy, numpy::read_summary, numpy::open_scan, numpy::read_volume}, bytes);
}

bool fuzz_csv(std::string_view bytes) {
  for (const CsvRow& row : read_csv(as_file(bytes)).rows) {
    expect(!row.cells.empty() && !row.cells.back().empty(), "a row's last cell holds something");
    const std::string line = csv_line(row.cells);
    expect(line.find_first_of("=@") != 0 && std::ranges::count(line, '"') % 2 == 0, "a written cell stays text");
  }
  return true;
}

bool fuzz_response(std::string_view bytes) {
  expect(!read_measured_response(as_file(bytes)).profiles.empty(), "a response has a profile");
  return true;
}

bool fuzz_list(std::string_view bytes) {
  const std::vector<FilePath> paths = read_list_file(as_file(bytes));
  expect(!paths.empty() && std::ranges::all_of(paths, &FilePath::is_absolute), "paths start at the list's folder");
  return true;
}

/// A flag for each kind of value. It holds no values, since parsing them is the point.
class EveryFlag {
 public:
  EveryFlag() {
    add("scan", parse_path).many = true;
    add("-o,--output", parse_png).unrecorded();
    add("--voxel-size", parse_voxels);
    add("--subsets", parse_count);
    add("--iterations", parse_repeats);
    add("--grid", parse_grid);
    add("--noise", parse_seed);
    add("--start-angle", parse_number);
    add("--bin-size", parse_positive);
    add("--tolerance", parse_tolerance);
    add("--slices", parse_range);
    add("--size", parse_size);
    add("--psf", parse_response);
    add("--psf-mode", parse_choice<PsfMode>);
    add("--direction", parse_choice<Direction>);
    add("--backend", parse_choice<Backend>);
    add("--modality", parse_choice<Modality>);
    add("--collimator", parse_collimator);
    add("--holes", parse_holes);
    add("--mu-shift", parse_shift);
    add("--window", parse_window);
    add("--scatter-windows", parse_windows);
    add("--scatter", parse_scatter);
    add("--active-rows", parse_rows);
    add("--decay-to", parse_decay_target);
    command_.flags.add_switch("--force", force_, "");
    command_.flags.record_in(given_);
  }

  [[nodiscard]] const std::vector<Flag>& all() const { return command_.flags.all(); }

  std::vector<GivenFlag> read(std::string_view config) {
    given_.clear();
    set_flags(command_, {}, as_file(config));
    return given_;
  }

 private:
  template <class Parsed>
  Flag& add(const char* names, Parsed (*parse)(const Value&)) {
    return command_.flags.add(names, "VALUE", std::ignore, parse, "");
  }

  Command command_;
  std::vector<GivenFlag> given_;
  bool force_ = false;
};

EveryFlag& every_flag() {
  static EveryFlag flags;
  return flags;
}

bool fuzz_values(std::string_view bytes) {
  const Value value{std::string(bytes)};
  const auto takes = [&](const Flag& flag) { return accepts([&] { flag.set(value, 0, 1); }); };
  if (accepts([&] { parse_range(value); })) {
    expect(parse_range({to_word(parse_range(value))}) == parse_range(value), "a range reads back");
  }
  if (accepts([&] { parse_size(value); })) {
    expect(parse_size({to_word(parse_size(value))}) == parse_size(value), "a size reads back");
  }
  // The switch and the two paths take any word.
  return std::ranges::count_if(every_flag().all(), takes) > 3;
}

bool fuzz_config(std::string_view bytes) {
  const std::vector<GivenFlag> given = every_flag().read(bytes);
  std::vector<GivenFlag> again;
  expect(accepts([&] { again = every_flag().read(config_text(given)); }), "a recorded config can be read");
  expect(again == given, "a recorded config gives the same words");
  return true;
}

bool fuzz_metadata(std::string_view bytes) {
  const Attributes attributes = parse_attributes(bytes);
  expect(parse_attributes(json_text(attributes)) == attributes, "attributes read back");
  json_text(parse_attribute(bytes));
  find_units(attributes);
  find_spacing(attributes);
  const Attributes described = describe(find_acquisition(attributes));
  expect(accepts([&] { find_acquisition(described); }), "a described acquisition can be read");
  return !attributes.empty();
}

}  // namespace

bool run_fuzz_target(std::string_view name, std::string_view bytes) {
  static const std::map<std::string_view, bool (*)(std::string_view)> targets{
      {"config", fuzz_config}, {"csv", fuzz_csv},           {"interfile", fuzz_interfile},
      {"list", fuzz_list},     {"metadata", fuzz_metadata}, {"nifti", fuzz_nifti},
      {"numpy", fuzz_numpy},   {"response", fuzz_response}, {"values", fuzz_values}};
  bool taken = false;
  accepts([&] { taken = targets.at(name)(bytes); });
  return taken;
}

}  // namespace osem
