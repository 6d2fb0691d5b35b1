// The number and description by which a viewer lists an image's series.
#pragma once

#include "data/attributes.hpp"
#include "data/exam.hpp"
#include "io/dicom/item.hpp"

namespace osem::dicom {

/// The description is the source's, and then what tells this image from others of that source. The number is a hash of
/// the source and the settings, since scanners repeat their own numbers; its last two digits are the time slot.
void write_series_label(const Item& root, const Exam& exam, const Attributes& settings);

/// Whether the settings name a correction, such as "scatter", that was made.
bool was_applied(const Attributes& settings, const std::string& correction);

}  // namespace osem::dicom
