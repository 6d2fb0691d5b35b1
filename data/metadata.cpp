#include "data/metadata.hpp"

#include <nlohmann/json.hpp>

#include "data/support/limits.hpp"
#include "data/support/validity.hpp"
#include "data/support/words.hpp"

namespace osem {
namespace {

using Json = nlohmann::json;

constexpr std::array unit_names{std::pair{Units::counts, "counts"}, std::pair{Units::becquerel_per_ml, "Bq/ml"},
                                std::pair{Units::hounsfield, "HU"}, std::pair{Units::per_cm, "1/cm"}};
constexpr std::array modality_names{std::pair{Modality::spect, "SPECT"}, std::pair{Modality::pet, "PET"}};
constexpr std::array tracer_texts{std::pair{"nuclide", &Tracer::nuclide},
                                  std::pair{"pharmaceutical", &Tracer::pharmaceutical}};
constexpr std::array tracer_numbers{std::pair{"half_life_s", &Tracer::half_life_s},
                                    std::pair{"injected_mbq", &Tracer::activity_mbq}};
constexpr std::array placement_flags{std::pair{"has_position", &Placement::has_position},
                                     std::pair{"from_axis", &Placement::from_axis},
                                     std::pair{"has_direction", &Placement::has_direction}};
constexpr std::array camera_texts{std::pair{"camera_manufacturer", &Acquisition::manufacturer},
                                  std::pair{"camera_model", &Acquisition::model},
                                  std::pair{"camera_collimator", &Acquisition::collimator_name}};

template <class Value, class Names>
Attributes describe_choice(const char* attribute, Value value, const Names& names) {
  const auto found = std::ranges::find(names, value, &Names::value_type::first);
  return found == names.end() ? Attributes{} : Attributes{{attribute, found->second}};
}

template <class Value, class Names>
Value find_choice(const Attributes& attributes, const char* attribute, const Names& names) {
  const std::string word = lower_case(find_text(attributes, attribute));
  const auto found = std::ranges::find_if(names, [&](const auto& name) { return lower_case(name.second) == word; });
  return found == names.end() ? Value::unknown : found->first;
}

template <class Owner, class Texts>
Attributes describe_texts(const Owner& owner, const Texts& texts) {
  Attributes attributes;
  for (const auto& [name, member] : texts) {
    if (!(owner.*member).empty()) {
      attributes[name] = owner.*member;
    }
  }
  return attributes;
}

template <class Owner, class Texts>
Owner find_texts(const Attributes& attributes, const Texts& texts) {
  Owner owner;
  for (const auto& [name, member] : texts) {
    owner.*member = find_text(attributes, name);
  }
  return owner;
}

std::string dump(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

/// The value of an attribute that holds JSON, if it is there.
template <class Value>
std::optional<Value> find_json(const Attributes& attributes, const char* name, const char* example) {
  if (!attributes.contains(name)) {
    return std::nullopt;
  }
  try {
    return Json::parse(find_text(attributes, name)).get<Value>();
  } catch (const Json::exception&) {
    throw InputError("the attribute ", name, " is not JSON text such as ", example, ": mend it, or remove it");
  }
}

Index find_count(const Attributes& attributes, const char* name) {
  const double count = find_number(attributes, name).value_or(1);
  if (count < 1 || count > limits::views || count != std::floor(count)) {
    throw InputError("the attribute ", name, " is ", count, ": make it a whole number from 1 to ", limits::views);
  }
  return static_cast<Index>(count);
}

std::vector<double> find_slot_shares(const Attributes& attributes, Index time_slots) {
  auto shares = find_json<std::vector<double>>(attributes, "slot_shares", "[1.1, 0.9]").value_or(std::vector<double>{});
  if (std::ssize(shares) % time_slots != 0 || std::ranges::any_of(shares, [](double share) { return share < 0; })) {
    throw InputError("the attribute slot_shares has ", shares.size(), " values: it needs one for each view of each of ",
                     time_slots, " time slots, and none below 0");
  }
  return shares;
}

/// A name, and pairs of energies.
using StoredWindow = std::pair<std::string, std::vector<std::array<double, 2>>>;

Attributes describe_windows(const std::vector<EnergyWindow>& windows) {
  if (windows.size() == 1 && windows[0].name.empty() && windows[0].ranges.empty()) {
    return {};
  }
  Json list = Json::array();
  for (const EnergyWindow& window : windows) {
    Json ranges = Json::array();
    for (const EnergyRange& range : window.ranges) {
      ranges.push_back({range.lower_kev, range.upper_kev});
    }
    list.push_back(Json::array({window.name, ranges}));
  }
  return {{"energy_windows", dump(list)}};
}

std::vector<EnergyWindow> find_windows(const Attributes& attributes) {
  const auto stored = find_json<std::vector<StoredWindow>>(attributes, "energy_windows", R"([["peak", [[126, 154]]]])");
  std::vector<EnergyWindow> windows;
  for (const auto& [name, ranges] : stored.value_or(std::vector<StoredWindow>(1))) {
    windows.push_back({name});
    for (const auto& [lower, upper] : ranges) {
      windows.back().ranges.push_back({lower, upper});
    }
  }
  check_count("energy windows", std::ssize(windows), limits::views);
  return windows;
}

/// As NAME_date and NAME_time.
Attributes describe_moment(const std::string& name, const Moment& moment) {
  Attributes attributes;
  if (moment.day) {
    attributes[name + "_date"] = date_text(moment);
  }
  if (moment.seconds) {
    attributes[name + "_time"] = time_text(moment);
  }
  return attributes;
}

Moment find_moment(const Attributes& attributes, const std::string& name) {
  return moment_from(find_text(attributes, name + "_date"), find_text(attributes, name + "_time"));
}

Attributes describe_tracer(const Tracer& tracer) {
  Attributes attributes = merged(describe_texts(tracer, tracer_texts), describe_moment("injection", tracer.injection));
  for (const auto& [name, member] : tracer_numbers) {
    if (const std::optional<double>& number = tracer.*member) {
      attributes[name] = *number;
    }
  }
  return attributes;
}

/// The first tracer's attributes have their own names, and the others' start with tracer2_ and so on.
std::string tracer_prefix(std::size_t index) { return index == 0 ? "" : text("tracer", index + 1, "_"); }

std::optional<Tracer> find_tracer(const Attributes& all, const std::string& prefix) {
  Attributes attributes;
  for (auto entry = all.lower_bound(prefix); entry != all.end() && entry->first.starts_with(prefix); ++entry) {
    attributes[entry->first.substr(prefix.size())] = entry->second;
  }
  auto tracer = find_texts<Tracer>(attributes, tracer_texts);
  tracer.injection = find_moment(attributes, "injection");
  for (const auto& [name, member] : tracer_numbers) {
    tracer.*member = find_number(attributes, name);
  }
  return describe_tracer(tracer).empty() ? std::nullopt : std::optional(tracer);
}

/// `decay_to` is "start", HHMMSS or YYYYMMDDTHHMMSS.
std::optional<Moment> find_corrected_to(const Attributes& attributes) {
  const std::string stamp = find_text(attributes, "decay_to");
  if (stamp.empty()) {
    return std::nullopt;
  }
  const std::size_t time = stamp.find('T') + 1;
  return moment_from(stamp.substr(0, std::max<std::size_t>(time, 1) - 1), stamp.substr(time));
}

Json to_json(const Attribute& attribute) {
  return std::visit([](const auto& value) { return Json(value); }, attribute);
}

std::optional<Attribute> to_attribute(const Json& json) {
  if (json.is_number()) {
    return json.is_number_integer() ? Attribute(json.get<Index>()) : Attribute(json.get<double>());
  }
  return json.is_string() ? std::optional<Attribute>(json.get<std::string>()) : std::nullopt;
}

}  // namespace

Attributes describe(Units units) { return describe_choice("units", units, unit_names); }

Units find_units(const Attributes& attributes) { return find_choice<Units>(attributes, "units", unit_names); }

Attributes describe(const VoxelSpacing& spacing) {
  Attributes attributes;
  if (spacing.voxel_size_mm) {
    attributes["voxel_size_mm"] = *spacing.voxel_size_mm;
  }
  if (spacing.slice_size_mm) {
    attributes["slice_size_mm"] = *spacing.slice_size_mm;
  }
  return attributes;
}

VoxelSpacing find_spacing(const Attributes& attributes) {
  return {find_length(attributes, "voxel_size_mm"), find_length(attributes, "slice_size_mm")};
}

Attributes describe(const Placement& placement) {
  Attributes attributes;
  for (const auto& [name, member] : placement_flags) {
    attributes[name] = Index{placement.*member ? 1 : 0};
  }
  return attributes;
}

Placement find_knowledge(const Attributes& attributes, Placement placement) {
  for (const auto& [name, member] : placement_flags) {
    if (const std::optional<double> flag = find_number(attributes, name)) {
      placement.*member = *flag != 0;
    }
  }
  return placement;
}

Attributes describe(const Exam& exam) {
  Attributes attributes = describe_moment("start", exam.start);
  for (std::size_t index = 0; index < exam.tracers.size(); ++index) {
    for (const auto& [name, value] : describe_tracer(exam.tracers[index])) {
      attributes[tracer_prefix(index) + name] = value;
    }
  }
  if (const std::optional<Moment>& to = exam.corrected_to) {
    attributes["decay_to"] = to->seconds ? text(date_text(*to), to->day ? "T" : "", time_text(*to)) : "start";
  }
  if (!exam.frame_of_reference.empty()) {
    attributes["frame_of_reference"] = exam.frame_of_reference;
  }
  if (exam.tube_kvp) {
    attributes["tube_kvp"] = *exam.tube_kvp;
  }
  if (!exam.dicom.empty()) {
    attributes["dicom_attributes"] = dump(exam.dicom);
  }
  return attributes;
}

Exam find_exam(const Attributes& attributes) {
  Exam exam{.start = find_moment(attributes, "start"),
            .corrected_to = find_corrected_to(attributes),
            .frame_of_reference = find_text(attributes, "frame_of_reference"),
            .tube_kvp = find_number(attributes, "tube_kvp"),
            .is_clinical = stems_from_clinic(attributes)};
  while (const std::optional<Tracer> tracer = find_tracer(attributes, tracer_prefix(exam.tracers.size()))) {
    exam.tracers.push_back(*tracer);
  }
  exam.dicom =
      find_json<decltype(exam.dicom)>(attributes, "dicom_attributes", R"({"PatientID": "1"})").value_or(exam.dicom);
  return exam;
}

Attributes describe(const Acquisition& acquisition) {
  Attributes attributes = describe(acquisition.exam);
  attributes.merge(describe_texts(acquisition, camera_texts));
  attributes.merge(describe_choice("modality", acquisition.modality, modality_names));
  attributes.merge(describe_windows(acquisition.windows));
  const auto add_if = [&](bool known, const char* name, const Attribute& value) {
    if (known) {
      attributes[name] = value;
    }
  };
  const Holes holes = acquisition.holes.value_or(Holes{});
  add_if(acquisition.from_scanner, "from_scanner", Index{1});
  add_if(acquisition.nothing_beyond_rows, "nothing_beyond_rows", Index{1});
  add_if(acquisition.time_slots > 1, "time_slots", acquisition.time_slots);
  add_if(!acquisition.slot_shares.empty(), "slot_shares", dump(acquisition.slot_shares));
  add_if(acquisition.heads > 1, "heads", acquisition.heads);
  add_if(!acquisition.axis.rows_run_to_feet, "rows_run_to_feet", Index{0});
  add_if(acquisition.axis.first_row_mm.has_value(), "first_row_mm",
         dump(acquisition.axis.first_row_mm.value_or(Point{})));
  add_if(acquisition.axis.directions != AxisPosition{}.directions, "axis_directions",
         dump(acquisition.axis.directions));
  add_if(acquisition.holes.has_value(), "camera_holes_mm",
         dump(Point{holes.diameter_mm, holes.septum_mm, holes.length_mm}));
  add_if(acquisition.intrinsic_fwhm_mm.has_value(), "camera_intrinsic_fwhm_mm",
         acquisition.intrinsic_fwhm_mm.value_or(0));
  return attributes;
}

Acquisition find_acquisition(const Attributes& attributes) {
  auto acquisition = find_texts<Acquisition>(attributes, camera_texts);
  acquisition.modality = find_choice<Modality>(attributes, "modality", modality_names);
  acquisition.from_scanner = find_number(attributes, "from_scanner").value_or(0) != 0;
  acquisition.nothing_beyond_rows = find_number(attributes, "nothing_beyond_rows").value_or(0) != 0;
  acquisition.windows = find_windows(attributes);
  acquisition.time_slots = find_count(attributes, "time_slots");
  acquisition.slot_shares = find_slot_shares(attributes, acquisition.time_slots);
  acquisition.heads = find_count(attributes, "heads");
  acquisition.axis = {find_json<Point>(attributes, "first_row_mm", "[0, 0, 100]"),
                      find_number(attributes, "rows_run_to_feet").value_or(1) != 0};
  auto& directions = acquisition.axis.directions;
  directions = find_json<std::array<Point, 3>>(attributes, "axis_directions", "[[1, 0, 0], [0, 1, 0], [0, 0, 1]]")
                   .value_or(directions);
  if (const auto holes = find_json<Point>(attributes, "camera_holes_mm", "[1.5, 0.2, 35]")) {
    acquisition.holes = Holes{(*holes)[0], (*holes)[1], (*holes)[2]};
  }
  acquisition.intrinsic_fwhm_mm = find_number(attributes, "camera_intrinsic_fwhm_mm");
  acquisition.exam = find_exam(attributes);
  return acquisition;
}

std::optional<EnergyRange> find_energy_range(const Attributes& settings) {
  const std::vector<std::string> ends = split(replaced(find_text(settings, "window_energies"), " keV", ""), '-');
  const std::optional<double> lower = to_number(ends.front());
  const std::optional<double> upper = to_number(ends.back());
  return ends.size() == 2 && lower && upper > lower ? std::optional(EnergyRange{*lower, *upper}) : std::nullopt;
}

bool stems_from_clinic(const Attributes& attributes) {
  constexpr std::array signs{identifiers_attribute, "dicom_attributes", "frame_of_reference", "from_scanner"};
  return std::ranges::any_of(signs, [&](const char* sign) { return attributes.contains(sign); });
}

Attributes without_identity(Attributes attributes) {
  attributes.erase("dicom_attributes");
  return attributes;
}

std::string json_text(const Attribute& attribute) { return dump(to_json(attribute)); }

std::string json_text(const Attributes& attributes) {
  Json object = Json::object();
  for (const auto& [name, value] : attributes) {
    object[name] = to_json(value);
  }
  return dump(object);
}

Attribute parse_attribute(std::string_view json) {
  return to_attribute(Json::parse(json, nullptr, false)).value_or(std::string(json));
}

Attributes parse_attributes(std::string_view json) {
  Attributes attributes;
  if (const Json object = Json::parse(json, nullptr, false); object.is_object()) {
    for (const auto& item : object.items()) {
      if (const std::optional<Attribute> value = to_attribute(item.value()); value && !item.key().empty()) {
        attributes[item.key()] = *value;
      }
    }
  }
  return attributes;
}

}  // namespace osem
