// What an output may say of its patient. Unless identifiers are asked for, only DICOM names the patient, and no output
// that stems from a DICOM or Interfile file holds a path or a file's name, since those are often the patient's.
#pragma once

#include "io/output/output_file.hpp"

namespace osem {

/// Leaves in the exam what the file may hold, and returns the same of the settings. Files become "[file 1]" and so on:
/// in values, warnings, configs and checksums.
Attributes disclosed(const OutputFile& file, Attributes settings, Exam& exam);

}  // namespace osem
