// What an output may say of its patient. Unless identifiers are asked for, only DICOM names the patient, and no output
// that stems from a DICOM or Interfile file holds a path or a file's name, since those are often the patient's.
#pragma once

#include "data/exam.hpp"
#include "io/output/run_inputs.hpp"

namespace osem {

/// With only the DICOM attributes that describe the scan, and say nothing of who it was.
Exam anonymous_study(Exam exam);

/// What to save of the settings. Files become "[file 1]" and so on: in values, warnings, configs and checksums.
Attributes settings_to_save(Attributes settings, const RunInputs& inputs, const Exam& exam, bool identifiers);

}  // namespace osem
