// The rule for every output. It is claimed before the work, and appears whole or not at all. It never replaces an
// input, replaces another file only if told to, and then keeps that file's mode. It is not published if an input has
// changed.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "data/support/file_error.hpp"
#include "io/output/run_inputs.hpp"

namespace osem {

class Claim;
class Descriptor;

class OutputFile {
 public:
  /// Make it before computing. Throws InputError if the path cannot be written, if it is one of the inputs under any
  /// name, if it exists and `replace` is false, or if another OutputFile of any process has it. Copies share that
  /// claim.
  OutputFile(FilePath path, RunInputs inputs, bool replace);

  [[nodiscard]] const FilePath& path() const { return path_; }
  /// With its data file, once with_ending() has claimed that.
  [[nodiscard]] std::vector<FilePath> paths() const;
  [[nodiscard]] const RunInputs& inputs() const { return inputs_; }

  /// The same claim, with another answer to whether it replaces a file. It is checked again.
  [[nodiscard]] OutputFile replacing(bool replace = true) const;

  /// Has `fill` write a temporary file beside the output, then renames it. A failure leaves the folder as it was.
  void write(const std::function<void(const FilePath& temporary)>& fill) const;
  void write(std::span<const unsigned char> bytes) const;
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
  std::shared_ptr<const Claim> claim_;
  mutable std::shared_ptr<const OutputFile> data_;
};

/// Writes the parts one after another. Throws std::system_error.
void write_bytes(const FilePath& file, const std::vector<std::span<const std::byte>>& parts);

}  // namespace osem
