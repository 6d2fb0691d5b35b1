// A stored array of numbers or booleans, of any type, byte order, chunking and compression.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "data/attributes.hpp"
#include "data/support/stored_values.hpp"
#include "io/hdf5/handle.hpp"

namespace osem::hdf5 {

/// Part of an array: a range along one axis, and all of the others.
struct Slab {
  std::size_t axis = 0;
  Range range;
};

class Dataset {
 public:
  Dataset(Handle handle, std::string name);

  /// Its path, as the file spells it.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Extents& shape() const { return shape_; }
  [[nodiscard]] std::size_t rank() const { return shape_.size(); }
  [[nodiscard]] Index size() const { return size_; }
  /// Such as "/U has shape [336, 168, 168]", to start an error with.
  [[nodiscard]] std::string shape_text() const;
  /// Such as "uint16".
  [[nodiscard]] std::string type_name() const;
  [[nodiscard]] Attributes attributes() const;
  /// All of a small one, as an attribute would give it.
  [[nodiscard]] Attribute value() const;

  [[nodiscard]] Buffer<float> read_floats(const std::optional<Slab>& slab = {}) const;
  [[nodiscard]] Buffer<double> read_doubles() const;
  /// Throws InputError if a value is not a whole number of 32 bits.
  [[nodiscard]] Buffer<std::int32_t> read_indices() const;

 private:
  template <class T>
  [[nodiscard]] Buffer<T> read(hid_t memory_type, const std::optional<Slab>& slab) const;
  [[nodiscard]] bool read_plainly(hid_t memory_type, Index skipped_bytes, std::span<std::byte> bytes) const;
  [[noreturn]] void fail_to_read() const;

  Handle handle_;
  Handle type_;
  std::string name_;
  Extents shape_;
  Index size_ = 1;
};

}  // namespace osem::hdf5
