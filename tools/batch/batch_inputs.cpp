#include "tools/batch/batch_inputs.hpp"

namespace osem {
namespace {

void add_name(std::map<FileIdentity, FilePath>& names, const FilePath& file) {
  if (const std::optional<FileIdentity> identity = identity_of(file)) {
    names.emplace(*identity, file);
  }
}

}  // namespace

BatchInputs::BatchInputs(const ScanList& list, const std::vector<FilePath>& sources) : list_(&list) {
  for (const ListedScan& scan : list.scans) {
    add_name(named_, scan.file);
  }
  for (const FilePath& source : sources) {
    add_name(named_, source);
  }
}

const BatchInputs::Names& BatchInputs::others() {
  std::call_once(others_found_, [&] {
    for (const ListedScan& scan : list_->scans) {
      for (const FilePath& file : companion_files(scan.file)) {
        add_name(others_, file);
      }
    }
    for (const FilePath& folder : list_->folders) {
      std::error_code error;
      for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
        add_name(others_, entry.path());
      }
    }
  });
  return others_;
}

void BatchInputs::check_spared_by(const OutputFile& output, bool (*is_own)(const FilePath&)) {
  for (const FilePath& file : output.paths()) {
    const auto refuse_if_in = [&](const Names& names, const FileIdentity& identity, const char* what) {
      if (const auto input = names.find(identity); input != names.end()) {
        throw InputError(file.string(), ": is ", what, input->second.string(),
                         ", and an input is never replaced: choose another name or --output-dir");
      }
    };
    if (const std::optional<FileIdentity> identity = identity_of(file)) {
      refuse_if_in(named_, *identity, "the input ");
      if (!is_own(output.path())) {
        refuse_if_in(others(), *identity, "among the scans' files, as ");
      }
    }
  }
}

}  // namespace osem
