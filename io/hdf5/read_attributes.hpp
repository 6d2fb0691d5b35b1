// The attributes of a group or a dataset, and other small values.
#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "data/attributes.hpp"
#include "data/support/stored_values.hpp"
#include "io/hdf5/handle.hpp"

namespace osem::hdf5 {

inline constexpr const char* unknown_value = "(neither a number nor text)";

/// Names are in lower case. A boolean is 0 or 1, an array of numbers is JSON text, and what is neither numbers nor one
/// text becomes a text that says so.
Attributes read_attributes(hid_t object);

/// The same for any stored value. `read` is H5Aread or H5Dread, given a type in memory and a buffer.
Attribute read_value(hid_t type, hid_t space, const std::function<herr_t(hid_t, void*)>& read);
Attribute attribute_of(std::span<const double> numbers, Extents shape, bool are_whole);
/// Text of a fixed length, without the zeros or spaces that fill it.
std::string unpadded(std::string_view letters);

}  // namespace osem::hdf5
