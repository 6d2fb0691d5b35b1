#include "io/output/privacy.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "data/metadata.hpp"
#include "data/support/words.hpp"
#include "io/output/recorded_run.hpp"
#include "io/output/redactor.hpp"

namespace osem {
namespace {

/// For the formats that hold no DICOM attributes.
constexpr std::array patient_settings{std::pair{"patient_name", "PatientName"}, std::pair{"patient_id", "PatientID"}};

std::string last_name(const FilePath& path) {
  return (path.has_filename() ? path : path.parent_path()).filename().string();
}

/// Their values are osem's own words, which an export's files may be called too, as in SPECT.
bool holds_own_word(const std::string& setting) {
  return setting == "modality" || setting == "units" || setting == "algorithm" || setting.ends_with("command");
}

/// The paths in a setting that names an input, as in `ct`, `bed2_scan` or `peak2_scatter`. A library's caller need not
/// list its inputs, so this is all that is known of them.
std::vector<std::string> paths_in(const std::string& setting, const std::string& value) {
  constexpr std::array inputs{"_scan",    "_ct",   "_mu", "_tables", "_measured_lsf", "_scatter", "_scatter_windows",
                              "_initial", "_mask", "_roi"};
  if (std::ranges::none_of(inputs, [&](const char* input) { return ('_' + setting).ends_with(input); })) {
    return {};
  }
  std::vector<std::string> paths = fields_of(value, setting.ends_with("scatter_windows") ? "," : "");
  // A method, a window's number, an array in memory such as <mu>, or a file that was withheld before.
  std::erase_if(paths, [](const std::string& word) {
    constexpr std::array methods{"none", "auto", "model", "tew", "dew"};
    return std::ranges::count(methods, word) > 0 || (word.size() < 4 && to_number(word)) ||
           (word.starts_with('<') && word.ends_with('>')) ||
           (word.ends_with(']') && (word.starts_with("[file") || word == "[removed]"));
  });
  return paths;
}

/// The files of this run, and of those whose settings it carries on.
class FileNames {
 public:
  FileNames(const RunInputs& inputs, const Attributes& settings) : files_(inputs.files()) {
    for (const RunInputs::Input& input : inputs.given()) {
      last_names_.insert(last_name(input.name));
    }
    for (const std::optional<RecordedRun>& run : {find_run(settings), find_origin(settings)}) {
      for (const RecordedInput& input : run ? run->inputs : std::vector<RecordedInput>{}) {
        if (!input.is_withheld()) {
          files_.push_back(input.file);
          last_names_.insert(last_name(input.file));
        }
      }
    }
    for (const auto& entry : settings) {
      for (const std::string& path : paths_in(entry.first, find_text(settings, entry.first))) {
        files_.emplace_back(path);
        last_names_.insert(last_name(path));
      }
    }
    for (const auto& entry : settings) {
      if (const std::string value = find_text(settings, entry.first); are_in(entry.first, value)) {
        files_.emplace_back(value);
      }
    }
    // Saved warnings have escapes in place of control characters.
    for (const FilePath& file : std::vector(files_)) {
      files_.emplace_back(printable(file.string()));
    }
  }

  [[nodiscard]] const std::vector<FilePath>& files() const { return files_; }
  /// Whether the value is a path to one of them, or a list with one.
  [[nodiscard]] bool are_in(const std::string& setting, const std::string& value) const {
    const std::string parts = ',' + replaced(value, "/", ",") + ',';
    const auto is_part = [&](const std::string& name) { return parts.find(',' + name + ',') != std::string::npos; };
    return !value.empty() && !holds_own_word(setting) &&
           (setting == "converted_from" || std::ranges::any_of(last_names_, is_part));
  }

 private:
  std::vector<FilePath> files_;
  std::set<std::string> last_names_;
};

/// A path is absolute, unless it is among others in one word. No other value has a slash or an escape.
bool names_a_file(const std::string& key, const std::string& value, const FileNames& names) {
  return value.find_first_of("/\\") != std::string::npos ||
         (value.find('"') != std::string::npos && names.are_in(key, replaced(value, "\"", ",")));
}

/// The key stays, so that a run from this config cannot go ahead without that file.
std::string config_without_files(const std::string& config, const FileNames& names) {
  constexpr std::string_view sign = " = ";
  std::string result;
  for (const std::string& line : fields_of(config, "\n")) {
    const std::string key = line.substr(0, line.find(sign));
    const std::string value = line.substr(std::min(line.size(), key.size() + sign.size()));
    result += names_a_file(key, value, names) ? text(key, sign, "\"[file]\"\n") : line + '\n';
  }
  return result;
}

std::string checksums_without_files(const std::string& json, const Redactor& redacted) {
  Attributes checksums;
  for (const auto& [name, checksum] : parse_attributes(json)) {
    checksums[redacted(name)] = checksum;
  }
  return json_text(checksums);
}

/// Where the name of a warning's check starts. That stays, even if the patient is called Patient.
std::size_t check_start(const std::string& warning) {
  for (const NamedCheck& check : all_checks()) {
    if (warning.ends_with(text(" [", check.name, "]")) || warning.ends_with(text(" [", check.name, ", accepted]"))) {
      return warning.rfind(" [");
    }
  }
  return warning.size();
}

std::string warnings_without_files(const std::string& warnings, const Redactor& redacted) {
  std::string result;
  for (const std::string& line : fields_of(warnings, "\n")) {
    const std::size_t check = check_start(line);
    std::string words = redacted(line.substr(0, check));
    // A copy of a copy may warn of a file that is no longer recorded. Only the last word of its name looks like one.
    if (const std::size_t subject = words.find(": ");
        subject != std::string::npos && words.substr(0, subject).ends_with("[removed]")) {
      words.replace(0, subject, "[file]");
    }
    result += text(result.empty() ? "" : "\n", words, line.substr(check));
  }
  return result;
}

Attributes without_files(Attributes settings, const RunInputs& inputs, const Exam& exam) {
  const FileNames names(inputs, settings);
  const Redactor redacted(names.files(), std::span(&exam, 1));
  for (auto& [name, attribute] : settings) {
    auto* value = std::get_if<std::string>(&attribute);
    if (value == nullptr) {
      continue;
    }
    if (name.ends_with("config")) {
      *value = config_without_files(*value, names);
    } else if (name.ends_with("input_checksums")) {
      *value = checksums_without_files(*value, redacted);
    } else if (name == "warnings") {
      *value = warnings_without_files(*value, redacted);
    } else if (names.are_in(name, *value)) {
      *value = redacted(*value);
    }
  }
  return settings;
}

/// Leaves only the DICOM attributes that describe the scan, and say nothing of who it was.
void anonymise(Exam& exam) {
  constexpr std::array kept{"PatientOrientation", "PatientGantry", "PatientPosition", "PatientWeight",
                            "PatientSize",        "PatientSex",    "BodyPart",        "Laterality",
                            "Timezone",           "Radiopharm",    "DetectorInfo",    "RotationInfo",
                            "EnergyWindow",       "Corrected",     "Lossy",           "PatientIdentityRemoved",
                            "Deidentification",   "Longitudinal"};
  std::erase_if(exam.dicom, [&](const auto& entry) {
    return std::ranges::none_of(kept, [&](const char* start) { return entry.first.starts_with(start); });
  });
}

}  // namespace

Attributes disclosed(const OutputFile& file, Attributes settings, Exam& exam) {
  const bool identifiers = file.keeps_identifiers();
  if (!exam.is_clinical && !file.inputs().are_clinical() && !stems_from_clinic(merged(settings, describe(exam)))) {
    return settings;
  }
  settings = without_identity(std::move(settings));
  settings[identifiers_attribute] = identifiers ? "kept" : "withheld";
  for (const auto& [setting, keyword] : patient_settings) {
    if (!identifiers) {
      settings.erase(setting);
    } else if (exam.dicom.contains(keyword)) {
      settings[setting] = exam.dicom.at(keyword);
    }
  }
  if (!identifiers) {
    settings = without_files(std::move(settings), file.inputs(), exam);
    if (lower_case(file.path().extension().string()) != ".dcm") {
      anonymise(exam);
    }
  }
  return settings;
}

}  // namespace osem
