#include "tools/output/privacy.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <sstream>

#include "data/metadata.hpp"
#include "io/report/redactor.hpp"
#include "io/support/text_file.hpp"
#include "tools/support/log.hpp"
#include "tools/output/provenance.hpp"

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
  std::istringstream lines(config);
  for (std::string line; std::getline(lines, line);) {
    const std::string key = line.substr(0, line.find(sign));
    const std::string value = line.substr(std::min(line.size(), key.size() + sign.size()));
    result += names_a_file(key, value, names) ? text(key, sign, "\"[file]\"\n") : line + '\n';
  }
  return result;
}

std::string checksums_without_files(const std::string& json, const report::Redactor& redacted) {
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

std::string warnings_without_files(const std::string& warnings, const report::Redactor& redacted) {
  std::string result;
  std::istringstream lines(warnings);
  for (std::string line; std::getline(lines, line);) {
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
  const report::Redactor redacted(names.files(), std::span(&exam, 1));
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

}  // namespace

Exam anonymous_study(Exam exam) {
  constexpr std::array kept{"PatientOrientation", "PatientGantry", "PatientPosition", "PatientWeight",
                            "PatientSize",        "PatientSex",    "BodyPart",        "Laterality",
                            "Timezone",           "Radiopharm",    "DetectorInfo",    "RotationInfo",
                            "EnergyWindow",       "Corrected",     "Lossy",           "PatientIdentityRemoved",
                            "Deidentification",   "Longitudinal"};
  std::erase_if(exam.dicom, [&](const auto& entry) {
    return std::ranges::none_of(kept, [&](const char* start) { return entry.first.starts_with(start); });
  });
  return exam;
}

Attributes settings_to_save(Attributes settings, const RunInputs& inputs, const Exam& exam, bool identifiers) {
  if (!inputs.are_clinical() && !stems_from_clinic(merged(settings, describe(exam)))) {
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
  return identifiers ? settings : without_files(std::move(settings), inputs, exam);
}

}  // namespace osem
