// When a study started, and the moment that its values are corrected to.
#pragma once

#include "data/exam.hpp"
#include "io/dicom/item.hpp"

namespace osem::dicom {

/// A DT attribute, by the clock of the file's other times.
Moment read_date_time(const Item& root, const Item& item, Tag tag);
/// Only if both the date and the time are known.
void write_date_time(const Item& item, Tag tag, const Moment& moment);

/// Fills `start` and `corrected_to`. The study must have its tracers.
void read_moments(const Item& root, Exam& exam);
/// The series' date and time are those of the activity, since that is where viewers that compute an SUV look.
void write_moments(const Item& root, const Exam& exam);

}  // namespace osem::dicom
