// The patient, study, times and tracers, which pass from a scan to its image.
#pragma once

#include "data/volume.hpp"
#include "io/dicom/file.hpp"

namespace osem::dicom {

/// An attribute in a sequence's first item is kept as "SequenceKeyword.Keyword".
Exam read_exam(const File& file);
/// One that is in no sequence; empty if the exam lacks it.
std::string kept_text(const Exam& exam, Tag tag);

/// Also writes, empty, what the standard requires but the exam lacks. A study with no UID gets a new one.
void write_exam(const Item& root, const Exam& exam);

}  // namespace osem::dicom
