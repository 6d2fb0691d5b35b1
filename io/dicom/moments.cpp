// When a study started, and the moment that its values are corrected to.
#include <algorithm>
#include <cmath>

#include "io/dicom/exam.hpp"
#include "io/dicom/kind.hpp"

namespace osem::dicom {
namespace {

/// From +HHMM or -HHMM.
std::optional<double> zone_offset_s(const std::string& zone) {
  const std::optional<double> size_s = zone.size() == 5 ? moment_from("", zone.substr(1)).seconds : std::nullopt;
  return size_s && zone[0] == '-' ? -*size_s : size_s;
}

Moment read_series_moment(const Item& root) {
  return moment_from(root.text(DCM_SeriesDate), root.text(DCM_SeriesTime));
}

/// A time with no date is on the day that puts it nearest to the other moment.
Moment dated(Moment moment, const Moment& other) {
  if (!moment.day) {
    moment.day = later(other, seconds_between(other, moment).value_or(0)).day;
  }
  return moment;
}

Moment read_start(const Item& root) {
  const Moment apart = moment_from(root.text(DCM_AcquisitionDate), root.text(DCM_AcquisitionTime));
  const Moment joined = read_date_time(root, root, DCM_AcquisitionDateTime);
  const Moment series = read_series_moment(root);
  if (apart.seconds) {
    return dated(dated(apart, joined), series);
  }
  if (joined.seconds) {
    return joined;
  }
  return series.seconds ? dated(series, apart) : dated(dated(apart, joined), series);
}

std::optional<Moment> read_corrected_to(const Item& root, const Exam& exam) {
  const std::string correction = root.text(DCM_DecayCorrection);
  if (correction != "START" && correction != "ADMIN" && !is_corrected(root, "DECY")) {
    return std::nullopt;
  }
  if (const Moment stated = read_date_time(root, root, DCM_DecayCorrectionDateTime); stated.seconds) {
    return stated;
  }
  if (correction == "ADMIN" && !exam.tracers.empty() && exam.tracers.front().injection.seconds) {
    return exam.tracers.front().injection;
  }
  return kind_of(root) == Kind::volume && !correction.empty() ? read_series_moment(root) : Moment{};
}

}  // namespace

Moment read_date_time(const Item& root, const Item& item, Tag tag) {
  constexpr std::size_t date_digits = 8;
  const std::string value = item.text(tag);
  const std::size_t zone = std::min(value.find_first_of("+-"), value.size());
  const std::size_t time = std::min(date_digits, zone);
  const std::optional<double> own_s = zone_offset_s(value.substr(zone));
  const std::optional<double> files_s = zone_offset_s(root.text(DCM_TimezoneOffsetFromUTC));
  return later(moment_from(value.substr(0, time), value.substr(time, zone - time)),
               own_s && files_s ? *files_s - *own_s : 0);
}

void write_date_time(const Item& item, Tag tag, const Moment& moment) {
  if (moment.day && moment.seconds) {
    item.set(tag, date_text(moment) + time_text(moment));
  }
}

void read_moments(const Item& root, Exam& exam) {
  exam.start = read_start(root);
  exam.corrected_to = read_corrected_to(root, exam);
}

void write_moments(const Item& root, const Exam& exam) {
  root.set(DCM_AcquisitionDate, date_text(exam.start));
  root.set(DCM_AcquisitionTime, time_text(exam.start));
  const Moment reference = exam.corrected_to.value_or(Moment{});
  const Moment series = reference.seconds ? dated(reference, exam.start) : exam.start;
  root.set(DCM_SeriesDate, date_text(series));
  root.set(DCM_SeriesTime, time_text(series));
  if (!exam.corrected_to) {
    root.set(DCM_DecayCorrection, "NONE");
    return;
  }
  const Moment injection = exam.tracers.empty() ? Moment{} : exam.tracers.front().injection;
  root.set(DCM_DecayCorrection, std::abs(seconds_between(injection, series).value_or(1)) < 1 ? "ADMIN" : "START");
  write_date_time(root, DCM_DecayCorrectionDateTime, series);
}

}  // namespace osem::dicom
