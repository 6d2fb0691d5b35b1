// What was injected.
#pragma once

#include <vector>

#include "data/exam.hpp"
#include "io/dicom/item.hpp"

namespace osem::dicom {

/// One for each radiopharmaceutical, and then one for each other nuclide that an energy window is named after.
std::vector<Tracer> read_tracers(const Item& root);

/// A half-life that a tracer lacks is its nuclide's. The dose is in MBq, as in any NM object.
void write_tracers(const Item& root, const std::vector<Tracer>& tracers);

}  // namespace osem::dicom
