// Who wrote a header. The meaning of `start angle`, and some units, depend on it.
#pragma once

#include "io/interfile/header.hpp"

namespace osem::interfile {

enum class Dialect { stir, xmedcon, simind };

Dialect find_dialect(const Header& header);
bool is_from_xmedcon(const Header& header);
bool is_from_gate(const Header& header);
/// Whether SIMIND made the data, even if the header has since been rewritten for STIR.
bool is_from_simind(const Header& header);
/// What turns the lengths in SIMIND's own keys into mm: they were in cm before its version 8.
/// Nothing if the header gives no version.
std::optional<double> simind_mm_per_unit(const Header& header);

/// DICOM's angle for one of the header's. For STIR and XMedCon, it is its own inverse.
double dicom_angle_deg(double start_angle_deg, Dialect dialect);

}  // namespace osem::interfile
