#include "tools/batch/earlier_files.hpp"

#include <sstream>

#include "data/metadata.hpp"
#include "io/csv/region_table.hpp"
#include "io/output/checksums.hpp"
#include "io/output/seal.hpp"

namespace osem {
namespace {

/// None if it cannot be read.
Attributes settings_of(const FilePath& file) {
  try {
    return read_summary(file).attributes;
  } catch (const InputError&) {
    return {};
  }
}

/// HDF5 checks a file's length when it opens it, and only such an image may be too large to read.
bool is_whole(const FilePath& image) {
  try {
    return names_hdf5(image) || read_image(image).shape().size() > 0;
  } catch (const InputError&) {
    return false;
  }
}

bool is_region_table(const FilePath& file) { return starts_with_line(file, region_csv({})); }

void refuse_unless(bool is_own, const FilePath& file, const char* cause) {
  if (!is_own) {
    throw InputError(file.string(), ": already exists, and ", cause,
                     ": choose another --output-dir, or replace it with --force");
  }
}

constexpr const char* other_run = "was not made from this input with these settings";
constexpr const char* foreign_or_cut = "is not osem's, or has been cut short or changed";

}  // namespace

bool is_own_output(const FilePath& file) {
  if (read_seal(file) || is_region_table(file)) {
    return true;
  }
  const Attributes settings = settings_of(file);
  return settings.contains("fingerprint") && settings.contains("iterations");
}

EarlierFiles judge_earlier_files(const OutputNames& names, const std::string& fingerprint,
                                 const OutputOptions& options) {
  EarlierFiles earlier{.are_finished = true};
  const auto is_there = [&](const std::optional<FilePath>& file) {
    const bool found = file && exists(*file);
    earlier.are_finished = earlier.are_finished && (found || !file);
    return found;
  };
  std::optional<Attributes> saved;
  for (const std::optional<FilePath>& image : {names.image, names.deviation}) {
    if (is_there(image)) {
      const Attributes settings = settings_of(*image);
      refuse_unless(find_text(settings, "fingerprint") == fingerprint, *image, other_run);
      refuse_unless(is_whole(*image), *image, foreign_or_cut);
      const std::string unwanted = options.identifiers ? "withheld" : "kept";
      earlier.are_finished = earlier.are_finished && find_text(settings, identifiers_attribute) != unwanted;
      saved = settings;
    }
  }
  for (const auto& [file, label] : {std::pair(names.preview, seal_label(fingerprint, false)),
                                    std::pair(names.report, seal_label(fingerprint, options.names_in_report()))}) {
    if (is_there(file)) {
      const std::optional<std::string> seal = read_seal(*file);
      refuse_unless(seal.has_value(), *file, foreign_or_cut);
      refuse_unless(saved || seal->starts_with(fingerprint), *file, other_run);
      earlier.are_finished = earlier.are_finished && seal == label;
    }
  }
  if (is_there(names.roi_csv)) {
    const std::string checksum = saved ? find_text(*saved, region_checksum_attribute) : "";
    refuse_unless(is_region_table(*names.roi_csv) && (!saved || checksum == Checksums().of(*names.roi_csv)),
                  *names.roi_csv, foreign_or_cut);
  }
  std::istringstream lines(saved ? find_text(*saved, "warnings") : "");
  for (std::string line; std::getline(lines, line);) {
    earlier.warnings.push_back(line);
  }
  return earlier;
}

}  // namespace osem
