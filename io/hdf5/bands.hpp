// Reading a few slices of a stack whose chunks span many. A band is all the chunks that hold the same slices.
#pragma once

#include <span>

#include "io/hdf5/dataset.hpp"

namespace osem::hdf5 {

/// Fills `values` with the slab, from an unpacked copy of each band that it touches. False if the library should read
/// it instead: the slab needs most of those bands, or they cannot be copied.
bool read_from_bands(hid_t dataset, const Extents& shape, const Slab& slab, std::span<float> values);

}  // namespace osem::hdf5
