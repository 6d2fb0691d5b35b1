// The settings that made an image, as JSON in its comments and in the label of its series.
#pragma once

#include "data/attributes.hpp"
#include "data/exam.hpp"
#include "io/dicom/item.hpp"

namespace osem::dicom {

struct StoredSettings {
  Attributes attributes{};
  bool is_backwards = false;  ///< The frames are in the reverse of the order that osem had them in.
};

/// None unless osem wrote the file.
StoredSettings read_settings(const Item& root);
void write_settings(const Item& root, const StoredSettings& settings);

/// The description is the source's, and then what tells this image from others of that source. The number is a hash of
/// the source and the settings, since scanners repeat their own numbers; its last two digits are the time slot.
void write_series_label(const Item& root, const Exam& exam, const Attributes& settings);

/// Whether the settings name a correction, such as "scatter", that was made.
bool was_applied(const Attributes& settings, const std::string& correction);

}  // namespace osem::dicom
