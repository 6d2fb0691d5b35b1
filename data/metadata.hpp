// Units, exams and acquisitions as attributes, for formats that have no fields of their own for them.
// `describe` leaves out what is unknown, and each `find_` undoes it. Errors are InputError.
#pragma once

#include <string_view>

#include "data/contents.hpp"

namespace osem {

Attributes describe(Units units);
Attributes describe(const VoxelSpacing& spacing);
/// What a placement knows, without its numbers. All of it is given, so that it replaces what settings carry along.
Attributes describe(const Placement& placement);
Attributes describe(const Exam& exam);
/// With its exam, but without the times of its views, which are arrays.
Attributes describe(const Acquisition& acquisition);

Units find_units(const Attributes& attributes);
VoxelSpacing find_spacing(const Attributes& attributes);
/// `placement` with what the attributes say that it knows.
Placement find_knowledge(const Attributes& attributes, Placement placement);
Exam find_exam(const Attributes& attributes);
Acquisition find_acquisition(const Attributes& attributes);

/// The one range of the setting `window_energies`, such as "187.2-228.8 keV".
std::optional<EnergyRange> find_energy_range(const Attributes& settings);

/// What an output records if it stems from a DICOM or Interfile file: "withheld" or "kept".
inline constexpr const char* identifiers_attribute = "identifiers";
/// Whether a file or an array with these attributes stems from one.
bool stems_from_clinic(const Attributes& attributes);
/// Without the DICOM attributes of an exam, which name the patient.
Attributes without_identity(Attributes attributes);

/// One line of ASCII.
std::string json_text(const Attribute& attribute);
std::string json_text(const Attributes& attributes);
/// Text that is not JSON stays as it is.
Attribute parse_attribute(std::string_view json);
/// None unless the text is a JSON object.
Attributes parse_attributes(std::string_view json);

}  // namespace osem
