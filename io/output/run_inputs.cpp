#include "io/output/run_inputs.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <stdexcept>
#include <string_view>

#include "data/metadata.hpp"
#include "io/dicom/dicom.hpp"
#include "io/formats/formats.hpp"
#include "io/interfile/interfile.hpp"

namespace osem {
namespace {

/// A file's device and inode, its size and its times.
using Stamp = std::array<Index, 7>;

FileIdentity identity_in(const Stamp& stamp) { return {stamp[0], stamp[1]}; }

/// With the time of the inode's last change, which a program that restores the modification time cannot set back.
std::optional<Stamp> stamp_of(const FilePath& file) {
  struct stat now {};
  if (stat(file.c_str(), &now) != 0) {
    return std::nullopt;
  }
  const auto device = static_cast<Index>(now.st_dev);
  const auto inode = static_cast<Index>(now.st_ino);
  // A folder's times change with whatever is put in it, an output too.
  return S_ISDIR(now.st_mode) ? Stamp{device, inode} : Stamp{device,
                                                             inode,
                                                             now.st_size,
                                                             now.st_mtim.tv_sec,
                                                             now.st_mtim.tv_nsec,
                                                             now.st_ctim.tv_sec,
                                                             now.st_ctim.tv_nsec};
}

RunInputs::Input survey(const FilePath& name) {
  if (std::error_code error; is_directory(name, error)) {
    const std::vector<FilePath> files = dicom::find_files(name);
    return {name, files, !files.empty()};
  }
  RunInputs::Input input{name};
  try {
    const InputFormat& format = input_format(name);
    const std::string_view kind = format.name;
    input.is_clinical = kind == "DICOM" || kind == "Interfile";
    if (kind == "Interfile") {
      input.companions = interfile::named_files(name);
    } else if (kind != "DICOM") {
      const FileSummary summary = format.read_summary(name);
      input = {name, {summary.linked_files.begin(), summary.linked_files.end()}, stems_from_clinic(summary.attributes)};
    }
  } catch (const InputError&) {
    return input;  // It is text or raw values, or else reading it will give the cause.
  }
  return input;
}

}  // namespace

std::optional<FileIdentity> identity_of(const FilePath& file) {
  const std::optional<Stamp> stamp = stamp_of(file);
  return stamp ? std::optional(identity_in(*stamp)) : std::nullopt;
}

std::vector<FilePath> companion_files(const FilePath& file_or_folder) { return survey(file_or_folder).companions; }

struct RunInputs::Noted {
  explicit Noted(const FilePath& name) : stamps{{name, stamp_of(name)}}, input(survey(name)) {
    for (const FilePath& file : input.companions) {
      stamps.emplace_back(file, stamp_of(file));
    }
  }

  std::vector<std::pair<FilePath, std::optional<Stamp>>> stamps;
  Input input;
};

RunInputs::RunInputs(const std::vector<FilePath>& files_or_folders) {
  for (const FilePath& name : files_or_folders) {
    inputs_.push_back(std::make_shared<const Noted>(name));
  }
}

RunInputs RunInputs::with(const RunInputs& more) const {
  RunInputs both = *this;
  both.inputs_.insert(both.inputs_.end(), more.inputs_.begin(), more.inputs_.end());
  return both;
}

std::vector<RunInputs::Input> RunInputs::given() const {
  std::vector<Input> all(inputs_.size());
  std::ranges::transform(inputs_, all.begin(), &Noted::input);
  return all;
}

std::vector<FilePath> RunInputs::files() const {
  std::vector<FilePath> all(inputs_.size());
  std::ranges::transform(inputs_, all.begin(), [](const auto& noted) { return noted->input.name; });
  for (const auto& noted : inputs_) {
    all.insert(all.end(), noted->input.companions.begin(), noted->input.companions.end());
  }
  return all;
}

bool RunInputs::are_clinical() const { return std::ranges::any_of(given(), &Input::is_clinical); }

void RunInputs::check_spared_by(const FilePath& output) const {
  const std::optional<FileIdentity> identity = identity_of(output);
  for (const auto& noted : inputs_) {
    for (const auto& [file, stamp] : noted->stamps) {
      if (stamp && identity_in(*stamp) == identity) {
        throw InputError("is the input ", file.string(), ", and an input is never replaced: choose another name");
      }
    }
  }
}

void RunInputs::check_unchanged() const {
  for (const auto& noted : inputs_) {
    for (const auto& [file, stamp] : noted->stamps) {
      if (stamp_of(file) != stamp) {
        throw std::runtime_error(text(file.string(), ": changed during the run, so the result is not kept: ",
                                      "run the command again once nothing writes to it"));
      }
    }
  }
}

}  // namespace osem
