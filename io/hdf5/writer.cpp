#include "io/hdf5/writer.hpp"

#include <cerrno>
#include <system_error>

#include "data/support/validity.hpp"
#include "io/support/descriptor.hpp"

namespace osem::hdf5 {
namespace {

constexpr Index format_version = 1;

/// A write fails because a system call did, so errno has the cause.
template <class Status>
Status check(Status status) {
  if (status < 0) {
    throw std::system_error(errno != 0 ? errno : EIO, std::generic_category());
  }
  return status;
}

Handle untimed_properties(hid_t kind) {
  Handle properties(check(H5Pcreate(kind)));
  check(H5Pset_obj_track_times(*properties, false));
  return properties;
}

Handle create_file(const FilePath& file) {
  start_library();
  const Handle properties = untimed_properties(H5P_FILE_CREATE);
  errno = 0;
  return Handle(check(H5Fcreate(file.c_str(), H5F_ACC_TRUNC, *properties, H5P_DEFAULT)));
}

Handle make_space(const Extents& shape) {
  const std::vector<hsize_t> extents(shape.begin(), shape.end());
  return Handle(check(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr)));
}

void write_scalar(hid_t file, const std::string& name, hid_t type, const void* value) {
  const Handle space(check(H5Screate(H5S_SCALAR)));
  const Handle attribute(check(H5Acreate2(file, name.c_str(), type, *space, H5P_DEFAULT, H5P_DEFAULT)));
  check(H5Awrite(*attribute, type, value));
}

void write_attribute(hid_t file, const std::string& name, const Attribute& value) {
  if (const auto* whole = std::get_if<Index>(&value)) {
    write_scalar(file, name, H5T_NATIVE_INT64, whole);
  } else if (const auto* number = std::get_if<double>(&value)) {
    write_scalar(file, name, H5T_NATIVE_DOUBLE, number);
  } else {
    const Handle type(check(H5Tcopy(H5T_C_S1)));
    check(H5Tset_size(*type, H5T_VARIABLE));
    check(H5Tset_cset(*type, H5T_CSET_UTF8));
    const char* letters = std::get<std::string>(value).c_str();
    write_scalar(file, name, *type, static_cast<const void*>(&letters));
  }
}

}  // namespace

Writer::Writer(const FilePath& file, Attributes attributes)
    : file_(create_file(file)), attributes_(std::move(attributes)) {
  attributes_["format_version"] = format_version;
  attributes_["osem_version"] = OSEM_VERSION;
}

template <class T>
void Writer::add_dataset(const char* name, std::span<const T> values, const Extents& shape, hid_t type) {
  if (values.empty()) {
    return;
  }
  const Handle space = make_space(shape);
  check_size(name, values.size(), H5Sget_simple_extent_npoints(*space));
  const Handle properties = untimed_properties(H5P_DATASET_CREATE);
  Handle dataset(check(H5Dcreate2(*file_, name, type, *space, H5P_DEFAULT, *properties, H5P_DEFAULT)));
  check(H5Dwrite(*dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  // Small arrays reach the disk only here.
  check(H5Dclose(dataset.release()));
}

void Writer::add(const char* name, std::span<const float> values, const Extents& shape) {
  constexpr Index least_large = Index{1} << 16;
  if (std::ssize(values) < least_large) {
    add_dataset(name, values, shape, H5T_NATIVE_FLOAT);
    return;
  }
  // Writing the values needs no library, so other threads can use it meanwhile.
  check_size(name, values.size(), H5Sget_simple_extent_npoints(*make_space(shape)));
  const Index offset = reserve_floats(name, shape);
  const int descriptor = check(descriptor_of(*file_));
  between_turns([&] { write_at(descriptor, offset, std::as_bytes(values)); });
}

void Writer::add(const char* name, std::span<const double> values, const Extents& shape) {
  add_dataset(name, values, shape, H5T_NATIVE_DOUBLE);
}

void Writer::add(const char* name, std::span<const std::int32_t> values, const Extents& shape) {
  add_dataset(name, values, shape, H5T_NATIVE_INT32);
}

Index Writer::reserve_floats(const char* name, const Extents& shape) {
  const Handle properties = untimed_properties(H5P_DATASET_CREATE);
  check(H5Pset_alloc_time(*properties, H5D_ALLOC_TIME_EARLY));
  check(H5Pset_fill_time(*properties, H5D_FILL_TIME_NEVER));
  const Handle dataset(
      check(H5Dcreate2(*file_, name, H5T_NATIVE_FLOAT, *make_space(shape), H5P_DEFAULT, *properties, H5P_DEFAULT)));
  return check(static_cast<Index>(H5Dget_offset(*dataset)));
}

void Writer::add_attribute(const char* name, const std::optional<double>& value) {
  if (value) {
    attributes_[name] = *value;
  }
}

void Writer::close() {
  for (const auto& [name, value] : attributes_) {
    write_attribute(*file_, name, value);
  }
  check(H5Fclose(file_.release()));
}

}  // namespace osem::hdf5
