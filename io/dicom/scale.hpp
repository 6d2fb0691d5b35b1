// From stored integers to true values, and their units.
#pragma once

#include <span>

#include "data/volume.hpp"
#include "io/dicom/item.hpp"

namespace osem::dicom {

/// value = slope * stored + intercept.
struct Scale {
  double slope = 1;
  double intercept = 0;
  Units units = Units::unknown;
};

/// From the item that holds the rescale attributes, or else from the Real World Value Mapping.
Scale read_scale(const Item& root, const Item& rescale, const Item& mapping);
inline Scale read_scale(const Item& root) {
  return read_scale(root, root, root.item(DCM_RealWorldValueMappingSequence));
}

void rescale_values(const Scale& scale, std::span<float> values);

/// Writes it both ways, since most readers know only one. Set Pixel Representation first.
void write_scale(const Item& root, const Scale& scale, double lowest_stored, double highest_stored);

}  // namespace osem::dicom
