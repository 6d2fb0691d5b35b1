// Who was scanned, when and with what, under the keys of STIR, XMedCon and Siemens.
#include <algorithm>

#include "data/metadata.hpp"
#include "data/physics/nuclides.hpp"
#include "io/interfile/dialect.hpp"
#include "io/interfile/kinds.hpp"

namespace osem::interfile {
namespace {

/// The fields of a date or a time, each of two digits at least, run together. A year that comes last is put first.
std::string stamp_of(const Entry* entry, const char* separators) {
  std::vector<std::string> fields = fields_of(entry != nullptr ? entry->value : "", separators);
  for (std::string& field : fields) {
    field = trimmed(field);
    field = text(std::min(field.find('.'), field.size()) == 1 ? "0" : "", field);
  }
  if (fields.size() == 3 && entry->key.find("(dd") != std::string::npos) {
    std::ranges::reverse(fields);
  }
  return joined(fields, "");
}

Moment read_moment(const Header& header, Header::Keys date_keys, Header::Keys time_keys) {
  // STIR adds its time zone, but all of a file's times are by one clock.
  const std::string time = stamp_of(header.find_in_any_unit(time_keys), ":");
  const Moment moment =
      moment_from(stamp_of(header.find_in_any_unit(date_keys), ":-/."), time.substr(0, time.find_first_of("+-Z")));
  // Writers put zeros where they know no date or time.
  return !moment.day && moment.seconds == 0.0 ? Moment{} : moment;
}

/// The first number above 0 under one of the keys, times its factor. Writers put 0, -1 or a word for none.
std::optional<double> read_amount(const Header& header, const std::vector<std::pair<std::string, double>>& keys) {
  for (const auto& [key, factor] : keys) {
    if (const double number = to_number(header.value({key})).value_or(0); number > 0) {
      return factor * number;
    }
  }
  return std::nullopt;
}

std::string without_placeholder(const std::string& name) {
  return plain(name) == "unknown" || plain(name) == "none" ? "" : name;
}

/// `index` is such as "[2]", or empty.
Tracer read_nuclide(const Header& header, const std::string& index) {
  constexpr double hour_s = 3600;
  std::string name =
      header.value({"radionuclide name" + index, "isotope name" + index, "isotope" + index, ";# Radionuclide" + index});
  // XMedCon adds a code after a slash.
  name = without_placeholder(trimmed(name.substr(0, name.find(" /"))));
  const std::optional<Nuclide> known = find_nuclide(name);
  return {known ? known->name : name, read_amount(header, {{"radionuclide halflife (sec)" + index, 1},
                                                           {"radionuclide half-life (sec)" + index, 1},
                                                           {"isotope gamma halflife (sec)" + index, 1},
                                                           {"isotope beta halflife (sec)" + index, 1},
                                                           {"isotope halflife (sec)" + index, 1},
                                                           {"NUD/isotope half life [hours]" + index, hour_s}})};
}

Tracer read_first_tracer(const Header& header, const Moment& start) {
  const Tracer indexed = read_nuclide(header, "[1]");
  Tracer tracer = read_nuclide(header, "");
  tracer.nuclide = indexed.nuclide.empty() ? tracer.nuclide : indexed.nuclide;
  tracer.half_life_s = indexed.half_life_s ? indexed.half_life_s : tracer.half_life_s;
  tracer.pharmaceutical = without_placeholder(header.value({"radiopharmaceutical"}));
  tracer.activity_mbq = read_amount(header, {{"tracer activity at time of injection (MBq)", 1},
                                             {"tracer activity at time of injection (Bq)", 1e-6},
                                             {"NUD/activity", 1}});
  tracer.injection = read_moment(header, {"tracer injection date", "injection date"},
                                 {"tracer injection time", "injection time", "NUD/activity start time"});
  const double relative_s = to_number(header.value({"relative time of tracer injection (sec)"})).value_or(0);
  if (!tracer.injection.seconds && relative_s != 0) {
    tracer.injection = later(start, relative_s);
  }
  return tracer;
}

std::vector<Tracer> read_tracers(const Header& header, const Moment& start) {
  const auto is_named = [](const Tracer& tracer) { return !tracer.nuclide.empty() || tracer.half_life_s; };
  std::vector<Tracer> tracers{read_first_tracer(header, start)};
  if (!is_named(tracers[0]) && !tracers[0].injection.seconds) {
    return {};
  }
  constexpr int most_tracers = 8;
  for (int number = 2; number <= most_tracers; ++number) {
    if (const Tracer next = read_nuclide(header, text("[", number, "]")); is_named(next)) {
      tracers.push_back(next);
    }
  }
  return tracers;
}

std::optional<Moment> read_corrected_to(const Header& header) {
  const Entry* entry = header.find_in_any_unit({"decay corrected", "decay correction"});
  const std::string word = entry != nullptr ? plain(entry->value) : "";
  if (word.starts_with('y') || word == "reftime" ||
      header.word({"applied corrections"}).find("decay") != std::string::npos) {
    return read_moment(header, {"decay correction reference date"}, {"decay correction reference time"});
  }
  return std::nullopt;
}

/// As far as DICOM can hold it, in any character set. SIMIND puts its file's name there.
std::map<std::string, std::string> read_patient(const Header& header) {
  constexpr std::size_t longest = 64;
  std::map<std::string, std::string> patient;
  for (const auto& [keyword, key] : {std::pair{"PatientID", "patient ID"}, {"PatientName", "patient name"}}) {
    const std::string value = without_placeholder(header.value({key}));
    const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && letter != '\\'; };
    if (!value.empty() && value.size() <= longest && std::ranges::all_of(value, is_plain) && !is_from_simind(header)) {
      patient[keyword] = value;
    }
  }
  return patient;
}

}  // namespace

Exam describe_exam(const Header& header) {
  Exam exam = find_exam(header.own_attributes());
  if (exam.start == Moment{}) {
    exam.start = read_moment(header, {"study date"}, {"study time"});
  }
  if (exam.tracers.empty()) {
    exam.tracers = read_tracers(header, exam.start);
  }
  if (!exam.corrected_to) {
    exam.corrected_to = read_corrected_to(header);
  }
  exam.dicom.merge(read_patient(header));
  exam.is_clinical = true;
  return exam;
}

TimeFrame read_time_frame(const Header& header) {
  const double duration_s = header.number({"image duration (sec) [1]", "image duration (sec)"}).value_or(0);
  return {header.number({"image relative start time (sec) [1]", "image relative start time (sec)"}).value_or(0),
          duration_s > 0 ? std::optional(duration_s) : std::nullopt};
}

}  // namespace osem::interfile
