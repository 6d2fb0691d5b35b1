#include "tools/output/data_output.hpp"

#include <fstream>
#include <tuple>

#include "data/support/words.hpp"
#include "io/formats.hpp"
#include "tools/support/log.hpp"
#include "tools/output/privacy.hpp"

namespace osem {

DataOutput::DataOutput(const FilePath& path, Content content, const OutputRules& rules)
    : file_(path, rules.inputs, rules.replace), identifiers_(rules.identifiers) {
  if (const char* ending = about_file(path, [&] { return output_format(path, content).data_ending; })) {
    std::ignore = file_.with_ending(ending);
  }
}

Attributes DataOutput::disclose(const Attributes& settings, Exam& exam) const {
  Attributes saved = settings_to_save(settings, file_.inputs(), exam, identifiers_);
  if (!identifiers_ && lower_case(file_.path().extension().string()) != ".dcm") {
    exam = anonymous_study(std::move(exam));
  }
  return saved;
}

void DataOutput::log_written() const { log::info("wrote ", file_.path().string()); }

void DataOutput::write(const VolumeView& volume, const Attributes& settings) const {
  VolumeView shown = volume;
  const Attributes saved = disclose(settings, shown.exam);
  output_format(file_.path(), Content::image).write_volume(file_, shown, saved);
  log_written();
}

void DataOutput::write(const PartialImage& pieces, VolumeLabel label, const Attributes& settings) const {
  const Attributes saved = disclose(settings, label.exam);
  pieces.publish(label, saved);
  log_written();
}

void DataOutput::write(const ScanView& scan, const Attributes& settings) const {
  ScanView shown = scan;
  const Attributes saved = disclose(settings, shown.acquisition.exam);
  write_scan(file_, shown, saved);
  log_written();
}

void DataOutput::write(const StoredTables& tables, const Attributes& settings, std::optional<ScanView> scan) const {
  Exam none;
  const Attributes saved = disclose(settings, scan ? scan->acquisition.exam : none);
  write_tables(file_, tables, saved, scan);
  log_written();
}

bool starts_with_line(const FilePath& file, const std::string& line) {
  std::error_code error;
  std::string start(line.size(), '\0');
  return is_regular_file(file, error) && std::ifstream(file).read(start.data(), std::ssize(start)) && start == line;
}

OutputFile claim_table(const FilePath& path, const std::string& heading, const RunInputs& inputs, bool replace) {
  const OutputFile file(path, inputs, true);
  if (exists(path) && lower_case(canonical(path).extension().string()) != ".csv" && !starts_with_line(path, heading)) {
    throw InputError(path.string(), ": already exists and is no .csv file, so a table does not replace it, even with ",
                     "--force: choose another name");
  }
  return file.replacing(replace);
}

}  // namespace osem
