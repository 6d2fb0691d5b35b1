#include "io/hdf5/read_attributes.hpp"

#include <array>
#include <cmath>

#include "data/metadata.hpp"
#include "data/support/error.hpp"
#include "data/support/limits.hpp"
#include "data/support/words.hpp"
#include "io/hdf5/object_header.hpp"

namespace osem::hdf5 {
namespace {

std::string read_text(hid_t type, const std::function<herr_t(hid_t, void*)>& read) {
  if (H5Tis_variable_str(type) > 0) {
    char* letters = nullptr;
    if (read(type, static_cast<void*>(&letters)) < 0) {
      return unknown_value;
    }
    std::string value = letters != nullptr ? letters : "";
    H5free_memory(letters);
    return value;
  }
  std::string value(std::min<std::size_t>(H5Tget_size(type), limits::text_bytes), '\0');
  return value.size() < H5Tget_size(type) || read(type, value.data()) < 0 ? unknown_value : unpadded(value);
}

/// Adds them from the one at `index` on, and counts them there. False if the library stops at one.
bool add_attributes(hid_t object, hsize_t& index, Attributes& attributes) {
  struct Progress {
    hsize_t* index;
    Attributes* attributes;
  } progress{&index, &attributes};
  const auto add = [](hid_t owner, const char* name, const H5A_info_t* /*info*/, void* state) -> herr_t {
    const auto& [done, found] = *static_cast<Progress*>(state);
    ++*done;
    if (const Handle attribute(H5Aopen(owner, name, H5P_DEFAULT)); attribute) {
      found->emplace(lower_case(name),
                     read_value(*Handle(H5Aget_type(*attribute)), *Handle(H5Aget_space(*attribute)),
                                [&](hid_t type, void* value) { return H5Aread(*attribute, type, value); }));
    }
    return 0;
  };
  hsize_t first = index;
  return H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_NATIVE, &first, add, &progress) >= 0;
}

void require_newer_version() {
  if (const std::string cause = last_error(); cause.find("version") == std::string::npos) {
    throw InputError("its attributes cannot be read (", cause, "): the file is damaged");
  }
}

}  // namespace

std::string unpadded(std::string_view letters) {
  letters = letters.substr(0, letters.find('\0'));
  return std::string(letters.substr(0, letters.find_last_not_of(' ') + 1));
}

Attribute attribute_of(std::span<const double> numbers, Extents shape, bool are_whole) {
  constexpr double largest_whole = 1e15;
  const auto one = [&](double number) {
    return are_whole && std::abs(number) < largest_whole ? Attribute(static_cast<Index>(number)) : Attribute(number);
  };
  if (numbers.size() == 1) {
    return one(numbers.front());
  }
  std::erase(shape, 1);
  const Index size = std::ssize(numbers);
  const Index row = shape.size() == 2 && shape[1] > 0 ? shape[1] : 0;
  std::string list;
  for (Index index = 0; index < size; ++index) {
    list += (index == 0 ? "" : row > 0 && index % row == 0 ? "], [" : ", ") + json_text(one(numbers[index]));
  }
  return row > 0 ? "[[" + list + "]]" : "[" + list + "]";
}

Attribute read_value(hid_t type, hid_t space, const std::function<herr_t(hid_t, void*)>& read) {
  const hssize_t size = H5Sget_simple_extent_npoints(space);
  const H5T_class_t kind = H5Tget_class(type);
  if (size == 1 && kind == H5T_STRING) {
    return read_text(type, read);
  }
  if (Index whole = 0; size == 1 && kind == H5T_INTEGER && read(H5T_NATIVE_INT64, &whole) >= 0) {
    return whole;
  }
  if (size >= 1 && size <= limits::views && (kind == H5T_INTEGER || kind == H5T_FLOAT || kind == H5T_ENUM)) {
    std::array<hsize_t, H5S_MAX_RANK> extents{};
    const int rank = H5Sget_simple_extent_dims(space, extents.data(), nullptr);
    if (std::vector<double> numbers(size); read(H5T_NATIVE_DOUBLE, numbers.data()) >= 0) {
      return attribute_of(numbers, Extents(extents.begin(), extents.begin() + rank), kind != H5T_FLOAT);
    }
  }
  return size == 1 ? unknown_value : text("(", size, " values)");
}

Attributes read_attributes(hid_t object) {
  Attributes attributes;
  hsize_t index = 0;
  if (add_attributes(object, index, attributes)) {
    return attributes;
  }
  require_newer_version();
  if (Attributes in_header = attributes_in_header(object); !in_header.empty()) {
    return in_header;
  }
  // Outside the header, the library can step over one. Its name is lost, so those that osem needs are asked for.
  const int count = H5Aget_num_attrs(object);
  while (std::cmp_less(++index, count) && !add_attributes(object, index, attributes)) {
    require_newer_version();
  }
  for (const char* name : {"rows_run_to_feet", "from_scanner", "has_position"}) {
    if (H5Aexists(object, name) < 0) {
      throw InputError("the attribute ", name, " is of a type that this HDF5 library lacks: save it as 0 or 1");
    }
  }
  return attributes;
}

}  // namespace osem::hdf5
