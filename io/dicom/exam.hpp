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

/// A DT attribute, by the clock of the file's other times.
Moment read_date_time(const Item& root, const Item& item, Tag tag);
/// Only if both the date and the time are known.
void write_date_time(const Item& item, Tag tag, const Moment& moment);

/// Fills `start` and `corrected_to`. The exam must have its tracers.
void read_moments(const Item& root, Exam& exam);
/// The series' date and time are those of the activity, since that is where viewers that compute an SUV look.
void write_moments(const Item& root, const Exam& exam);

/// One for each radiopharmaceutical, and then one for each other nuclide that an energy window is named after.
std::vector<Tracer> read_tracers(const Item& root);

/// A half-life that a tracer lacks is its nuclide's. The dose is in MBq, as in any NM object.
void write_tracers(const Item& root, const std::vector<Tracer>& tracers);

}  // namespace osem::dicom
