// An HDF5 file that is open for reading. Errors are InputError, without the file's name.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <set>

#include "data/contents.hpp"
#include "data/support/file_error.hpp"
#include "io/hdf5/dataset.hpp"

namespace osem::hdf5 {

class Reader {
 public:
  /// A dataset's path from the root, then the other paths that it may have. Any letter case matches.
  using Names = std::initializer_list<const char*>;

  explicit Reader(const FilePath& file);

  [[nodiscard]] bool has(Names names) const { return find_path(names).has_value(); }
  [[nodiscard]] std::optional<Dataset> find(Names names) const;
  /// Throws InputError, saying what the file holds instead, if the dataset is absent.
  [[nodiscard]] Dataset require(Names names) const;

  /// Of all that is in the root group and in /exchange.
  [[nodiscard]] const std::vector<std::string>& paths() const { return paths_; }
  /// Whether one of those is no group. A broken link counts, so that reading it gives the cause.
  [[nodiscard]] bool is_dataset(const std::string& path) const;

  [[nodiscard]] const Attributes& root_attributes() const;
  /// Those, and what fields.hpp finds under other names.
  [[nodiscard]] Attributes attributes() const;
  /// Every dataset that can be opened, in the root group and in /exchange.
  [[nodiscard]] std::vector<ArraySummary> arrays() const;
  /// The other files that the datasets opened so far are in.
  [[nodiscard]] std::vector<std::string> linked_files() const { return {linked_.begin(), linked_.end()}; }
  /// Lets another Reader open the datasets with external storage.
  void close_external() const;

 private:
  [[nodiscard]] Handle open(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> find_path(Names names) const;

  Handle file_;
  std::vector<std::string> paths_;
  mutable std::optional<Attributes> root_attributes_;
  mutable std::set<FilePath> linked_;
  /// The library cannot open a dataset with external storage twice.
  mutable std::map<std::string, Handle> opened_;
};

}  // namespace osem::hdf5
