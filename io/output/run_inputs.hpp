// The files that a run reads, as they were when it began. Its outputs never replace one, and are not published if one
// has changed since.
#pragma once

#include <array>
#include <initializer_list>
#include <memory>
#include <optional>
#include <vector>

#include "data/support/file_error.hpp"
#include "data/support/index.hpp"

namespace osem {

/// A file's device and inode, which are the same under each of its names.
using FileIdentity = std::array<Index, 2>;
/// Nothing if it is not there.
std::optional<FileIdentity> identity_of(const FilePath& file);

/// The other files that make up an input: those that a header names, or a folder's. None if it cannot be read.
std::vector<FilePath> companion_files(const FilePath& file_or_folder);

/// Make it before reading them. Copies are cheap.
class RunInputs {
 public:
  struct Input {
    FilePath name;
    std::vector<FilePath> companions{};
    bool is_clinical = false;
  };

  RunInputs() = default;
  RunInputs(const std::vector<FilePath>& files_or_folders);  // NOLINT(google-explicit-constructor)
  RunInputs(std::initializer_list<FilePath> files_or_folders) : RunInputs(std::vector(files_or_folders)) {}

  /// These, and then those.
  [[nodiscard]] RunInputs with(const RunInputs& more) const;

  [[nodiscard]] std::vector<Input> given() const;
  /// Those, and then the companions of each.
  [[nodiscard]] std::vector<FilePath> files() const;
  /// Whether one is DICOM or Interfile, or was made from such a file. Its name may then be a patient's.
  [[nodiscard]] bool are_clinical() const;

  /// Throws InputError, without the output's name, if it is one of the files.
  void check_spared_by(const FilePath& output) const;
  /// Throws std::runtime_error if one has been written to, replaced or removed.
  void check_unchanged() const;

 private:
  struct Noted;
  std::vector<std::shared_ptr<const Noted>> inputs_;
};

}  // namespace osem
