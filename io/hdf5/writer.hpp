// A new HDF5 file that version 1.10 of the library can read. It holds no time stamps, so equal contents give equal
// bytes. Errors are std::system_error.
#pragma once

#include <optional>
#include <span>

#include "data/attributes.hpp"
#include "data/support/file_error.hpp"
#include "data/support/stored_values.hpp"
#include "io/hdf5/handle.hpp"

namespace osem::hdf5 {

class Writer {
 public:
  /// The root group gets these attributes, `format_version` and `osem_version`.
  Writer(const FilePath& file, Attributes attributes);

  /// Each writes nothing if there are no values.
  void add(const char* name, std::span<const float> values, const Extents& shape);
  void add(const char* name, std::span<const double> values, const Extents& shape);
  void add(const char* name, std::span<const std::int32_t> values, const Extents& shape);
  /// Makes room for an array, and returns its offset in the file.
  Index reserve_floats(const char* name, const Extents& shape);
  void add_attribute(const char* name, const std::optional<double>& value);
  /// They replace any of the same name.
  void add_attributes(const Attributes& attributes) { attributes_ = merged(attributes, attributes_); }

  /// The file is whole only once this has returned.
  void close();

 private:
  template <class T>
  void add_dataset(const char* name, std::span<const T> values, const Extents& shape, hid_t type);

  Handle file_;
  Attributes attributes_;
};

}  // namespace osem::hdf5
