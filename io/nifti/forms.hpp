// What a header's qform and sform say of where a volume lies.
#pragma once

#include "io/nifti/header.hpp"

namespace osem::nifti {

/// The header holds float32, which turns 4.42 into 4.4200000763.
double tidy(double value);

/// The sform, unless only the qform can be the patient's coordinates.
std::optional<Form> chosen_form(const Header& header);

/// Sets the volume's placement, with findings on what is in doubt.
void place_volume(const Header& header, Volume& volume);

/// The form and the attributes from which `place_volume` gets the placement back.
void store_placement(const ImageShape& shape, const Placement& placement, Header& header);

}  // namespace osem::nifti
