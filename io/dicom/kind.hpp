// What a DICOM file holds, and whose conventions it follows.
#pragma once

#include <string>

#include "io/dicom/item.hpp"

namespace osem::dicom {

enum class Kind { projections, planar, volume, other };

Kind kind_of(const Item& root);

/// Whether Corrected Image has this term, such as "DECY".
bool is_corrected(const Item& root, const std::string& term);

/// To follow "holds", such as "a reconstructed CT image".
std::string describe_kind(const Item& root);

/// Throws InputError, saying what the file holds, unless it is emission tomography with parallel holes.
void check_is_parallel_tomography(const Item& root);

enum class Maker { ge, siemens, osem, other };

Maker maker_of(const Item& root);

/// GE lists such a camera's views as those of one detector.
bool is_ge_with_two_heads(const Item& root);

}  // namespace osem::dicom
