// Whose conventions a file follows.
#pragma once

#include "io/dicom/item.hpp"

namespace osem::dicom {

enum class Maker { ge, siemens, osem, other };

Maker maker_of(const Item& root);

/// GE lists such a camera's views as those of one detector.
bool is_ge_with_two_heads(const Item& root);

}  // namespace osem::dicom
