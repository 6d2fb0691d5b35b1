// The rule for every output. It is claimed before the work, and appears whole or not at all. It never replaces an
// input, replaces another file only if told to, and then keeps that file's mode. It is not published if an input has
// changed.
#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "data/contents.hpp"
#include "data/support/file_error.hpp"
#include "io/output/run_inputs.hpp"

namespace osem {

class Claim;
class Descriptor;

/// What all the outputs of a run share.
struct OutputRules {
  RunInputs inputs{};
  bool replace = false;
  /// Whether an image, a scan or tables may name the patient and the files that they stem from.
  bool identifiers = false;
};

class OutputFile {
 public:
  /// Make it before computing. Throws InputError if the path cannot be written, if it is one of the inputs under any
  /// name, if it exists and `replace` is false, or if another OutputFile of any process has it. Copies share that
  /// claim.
  OutputFile(FilePath path, RunInputs inputs = {}, bool replace = false);  // NOLINT(google-explicit-constructor)
  /// It also checks that the ending names a format for this content, and claims the data file if that has one.
  OutputFile(FilePath path, Content content, const OutputRules& rules);

  [[nodiscard]] const FilePath& path() const { return path_; }
  /// With its data file, once with_ending() has claimed that.
  [[nodiscard]] std::vector<FilePath> paths() const;
  [[nodiscard]] const RunInputs& inputs() const { return inputs_; }
  [[nodiscard]] bool keeps_identifiers() const { return identifiers_; }

  /// The same claim, with another answer to whether it replaces a file. It is checked again.
  [[nodiscard]] OutputFile replacing(bool replace = true) const;

  /// Has `fill` write a temporary file beside the output, then renames it. A failure leaves the folder as it was.
  void write(const std::function<void(const FilePath& temporary)>& fill) const;
  void write(std::string_view bytes) const;

  /// Its data file, which has this one's name and another ending, and is checked in the same way. The first call
  /// claims it for as long as this is claimed.
  [[nodiscard]] OutputFile with_ending(const FilePath& ending) const;
  /// Writes a header and the data file that it names. Both appear, or neither changes.
  void write_with(const OutputFile& data,
                  const std::function<void(const FilePath& header, const FilePath& data)>& fill) const;

  /// A hidden file beside the output for work that a later run may take up.
  enum class Unfinished { content, journal };
  [[nodiscard]] FilePath unfinished(Unfinished which) const;
  /// Has `use` write and read a temporary file, which is then removed unless it has been renamed.
  void draft(const std::function<void(const FilePath& temporary)>& use) const;
  /// Publishes the unfinished content, which is open as `content` and whole once `finish` has run.
  void write_finished(const Descriptor& content, const std::function<void()>& finish) const;
  /// Writing the output does this too.
  void discard_unfinished() const;

  /// Runs `work`, and puts the output's name in front of its errors.
  void explain_failure(const std::function<void()>& work) const;

 private:
  void check_replaceable() const;
  void make_ready(const FilePath& temporary) const;
  void publish(const FilePath& temporary) const;
  void settle_pair(const OutputFile& data) const;

  FilePath path_;
  RunInputs inputs_;
  FilePath target_;  ///< Where the path leads, with links followed.
  bool replace_;
  bool identifiers_ = false;
  std::shared_ptr<const Claim> claim_;
  mutable std::shared_ptr<const OutputFile> data_;
};

/// Whether it is a regular file whose first line is this one, with its line break.
bool starts_with_line(const FilePath& file, const std::string& line);

/// Claims a table with this heading. Whatever `replace` says, it replaces only another such table or a .csv file: any
/// other is more likely a scan that was taken for the table's name.
OutputFile claim_table(const FilePath& path, const std::string& heading, const RunInputs& inputs, bool replace);

/// image.nii.gz becomes image_SUFFIX.nii.gz, or image_SUFFIX.ENDING.
std::optional<FilePath> with_suffix(const std::optional<FilePath>& path, const std::string& suffix,
                                    const std::optional<std::string>& ending = {});
/// Such as _slot07, so that names sort in the numbers' order.
std::string numbered_suffix(const char* word, Index number, Index highest);

}  // namespace osem
