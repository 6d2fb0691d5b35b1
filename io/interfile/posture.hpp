// How the patient lay. A header's axes are the gantry's: those of a patient who lies supine and head first.
#pragma once

#include "data/placement.hpp"
#include "io/interfile/kinds.hpp"

namespace osem::interfile {

/// The gantry's axes in the patient, if the header gives them. A turn gets a finding that passed, and a word that is
/// not understood a warning.
std::optional<Directions> read_gantry(const Header& header, std::vector<Finding>& findings);

/// Turns a scan's angles, bins and rows from the gantry's axes to the patient's.
void turn_to_patient(const Header& header, StoredScan& scan);

}  // namespace osem::interfile
