// The settings that made an image, as JSON in its comments.
#pragma once

#include "data/attributes.hpp"
#include "io/dicom/item.hpp"

namespace osem::dicom {

struct StoredSettings {
  Attributes attributes{};
  bool is_backwards = false;  ///< The frames are in the reverse of the order that osem had them in.
};

/// None unless osem wrote the file.
StoredSettings read_settings(const Item& root);
void write_settings(const Item& root, const StoredSettings& settings);

}  // namespace osem::dicom
