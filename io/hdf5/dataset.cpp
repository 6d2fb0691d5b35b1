#include "io/hdf5/dataset.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <limits>
#include <type_traits>

#include "data/support/error.hpp"
#include "io/hdf5/bands.hpp"
#include "io/hdf5/read_attributes.hpp"
#include "io/support/descriptor.hpp"

namespace osem::hdf5 {

Dataset::Dataset(Handle handle, std::string name)
    : handle_(std::move(handle)), type_(H5Dget_type(*handle_)), name_(std::move(name)) {
  const Handle space(H5Dget_space(*handle_));
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = H5Sget_simple_extent_dims(*space, extents.data(), nullptr);
  constexpr hsize_t most_values = std::numeric_limits<Index>::max() / sizeof(double);
  for (int axis = 0; axis < rank; ++axis) {
    if (extents[axis] > most_values / std::max<Index>(size_, 1)) {
      throw InputError(name_, " claims more values than any memory holds: the file is damaged");
    }
    shape_.push_back(static_cast<Index>(extents[axis]));
    size_ *= shape_.back();
  }
}

std::string Dataset::shape_text() const { return text(name_, " has shape ", extents_text(shape_)); }

std::string Dataset::type_name() const {
  const std::size_t bits = H5Tget_size(*type_) * CHAR_BIT;
  switch (H5Tget_class(*type_)) {
    case H5T_INTEGER:
      return text(H5Tget_sign(*type_) == H5T_SGN_NONE ? "uint" : "int", bits);
    case H5T_FLOAT:
      return text("float", bits);
    case H5T_STRING:
      return "text";
    case H5T_ENUM:
      return "booleans or enumerations";
    default:
      return "records or complex numbers";
  }
}

Attributes Dataset::attributes() const { return read_attributes(*handle_); }

Attribute Dataset::value() const {
  return read_value(*type_, *Handle(H5Dget_space(*handle_)), [&](hid_t type, void* values) {
    return H5Dread(*handle_, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
  });
}

template <class T>
Buffer<T> Dataset::read(hid_t memory_type, const std::optional<Slab>& slab) const {
  if (const H5T_class_t kind = H5Tget_class(*type_); kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_ENUM) {
    throw InputError(name_, " holds ", type_name(), ": save it as integers or floats");
  }
  std::vector<hsize_t> start(rank());
  std::vector<hsize_t> count(shape_.begin(), shape_.end());
  const Handle stored(H5Dget_space(*handle_));
  if (slab) {
    start[slab->axis] = slab->range.begin;
    count[slab->axis] = slab->range.size();
    H5Sselect_hyperslab(*stored, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  }
  const Handle memory(H5Screate_simple(static_cast<int>(rank()), count.data(), nullptr));
  Buffer<T> values(slab ? size_ / shape_[slab->axis] * slab->range.size() : size_);
  if (!slab || slab->axis == 0) {
    const Index skipped = slab ? size_ / shape_[0] * slab->range.begin : 0;
    if (read_plainly(memory_type, skipped * Index{sizeof(T)}, std::as_writable_bytes(std::span(values)))) {
      return values;
    }
  }
  if constexpr (std::is_same_v<T, float>) {
    if (slab && read_from_bands(*handle_, shape_, *slab, values)) {
      return values;
    }
  }
  if (H5Dread(*handle_, memory_type, *memory, *stored, H5P_DEFAULT, values.data()) < 0) {
    fail_to_read();
  }
  return values;
}

/// Values that the file holds just as memory does need no library, so several threads can read them at once.
bool Dataset::read_plainly(hid_t memory_type, Index skipped_bytes, std::span<std::byte> bytes) const {
  const auto offset = static_cast<Index>(H5Dget_offset(*handle_));
  if (offset <= 0 || H5Tequal(*type_, memory_type) <= 0 ||
      H5Dget_storage_size(*handle_) != size_ * H5Tget_size(memory_type)) {
    return false;
  }
  const int descriptor = descriptor_of(*handle_);
  bool whole = false;
  between_turns([&] { whole = read_at(descriptor, offset + skipped_bytes, bytes); });
  return whole;
}

void Dataset::fail_to_read() const {
  const std::string cause = last_error();
  const Handle properties(H5Dget_create_plist(*handle_));
  for (int index = 0; index < H5Pget_nfilters(*properties); ++index) {
    constexpr std::size_t name_size = 64;
    std::array<char, name_size + 1> filter_name{};
    std::size_t parameters = 0;
    const H5Z_filter_t filter =
        H5Pget_filter2(*properties, index, nullptr, &parameters, nullptr, name_size, filter_name.data(), nullptr);
    if (H5Zfilter_avail(filter) <= 0) {
      throw InputError(name_, " is compressed with filter ", filter, " (", filter_name.data(),
                       "), which this HDF5 library lacks: save it again with compression=\"gzip\", or with none");
    }
  }
  throw InputError(name_, " cannot be read (", cause, "): the file is damaged, so copy or export it again");
}

Buffer<float> Dataset::read_floats(const std::optional<Slab>& slab) const {
  return read<float>(H5T_NATIVE_FLOAT, slab);
}

Buffer<double> Dataset::read_doubles() const { return read<double>(H5T_NATIVE_DOUBLE, {}); }

Buffer<std::int32_t> Dataset::read_indices() const {
  const std::size_t bytes = H5Tget_size(*type_);
  const bool always_fits =
      H5Tget_class(*type_) == H5T_INTEGER &&
      (bytes < sizeof(std::int32_t) || (bytes == sizeof(std::int32_t) && H5Tget_sign(*type_) == H5T_SGN_2));
  // The library's own conversion would truncate and clamp without a word.
  return always_fits ? read<std::int32_t>(H5T_NATIVE_INT32, {}) : to_indices(name_, read_doubles(), shape_);
}

}  // namespace osem::hdf5
