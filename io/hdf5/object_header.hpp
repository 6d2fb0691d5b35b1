// Up to eight attributes lie in their object's header, and the library decodes all of those or none. HDF5 2.0 can give
// a boolean, an enumeration or a record a version that older libraries refuse, so osem then reads the header itself, by
// the HDF5 File Format Specification: version 2 object headers, version 3 attribute messages and the global heap.
#pragma once

#include "data/attributes.hpp"
#include "io/hdf5/handle.hpp"

namespace osem::hdf5 {

/// As read_attributes gives them. None if they are kept outside the header. Throws InputError if it is damaged.
Attributes attributes_in_header(hid_t object);

}  // namespace osem::hdf5
