#include "io/dicom/study.hpp"

#include <algorithm>
#include <array>

#include "data/decay.hpp"
#include "io/dicom/file.hpp"

namespace osem::dicom {
namespace {

/// Attributes that are kept, and the sequences that lead to the item that holds them.
struct Kept {
  enum Rule { if_known, even_if_empty, all_or_none };

  Rule rule;
  std::vector<Tag> path;
  std::vector<Tag> attributes;

  [[nodiscard]] std::string name(Tag attribute) const {
    std::string result;
    for (const Tag sequence : path) {
      result += keyword(sequence) + '.';
    }
    return result + keyword(attribute);
  }
};

std::vector<Kept> kept_attributes() {
  const std::vector<Tag> code{tags::code_value, tags::coding_scheme_designator, tags::code_meaning};
  return {
      {Kept::even_if_empty,
       {},
       {tags::patient_name, tags::patient_id, tags::patient_birth_date, tags::patient_sex, tags::study_instance_uid,
        tags::study_date, tags::study_time, tags::study_id, tags::accession_number, tags::referring_physician_name}},
      {Kept::if_known,
       {},
       {tags::issuer_of_patient_id, tags::patient_age, tags::patient_size, tags::patient_weight,
        tags::study_description, tags::body_part_examined, tags::laterality, tags::timezone_offset_from_utc}},
      {Kept::all_or_none, {}, {tags::patient_identity_removed, tags::deidentification_method}},
      {Kept::all_or_none, {tags::patient_orientation_code_sequence}, code},
      {Kept::all_or_none,
       {tags::patient_orientation_code_sequence, tags::patient_orientation_modifier_code_sequence},
       code},
      {Kept::all_or_none, {tags::patient_gantry_relationship_code_sequence}, code},
      {Kept::if_known,
       {tags::radiopharmaceutical_information_sequence},
       {tags::radiopharmaceutical, tags::radiopharmaceutical_start_time, tags::radiopharmaceutical_start_date_time,
        tags::radionuclide_total_dose}},
      {Kept::even_if_empty, {tags::detector_information_sequence}, {tags::collimator_type}},
      {Kept::if_known, {tags::detector_information_sequence}, {tags::collimator_grid_name}},
      {Kept::all_or_none,
       {tags::rotation_information_sequence},
       {tags::start_angle, tags::angular_step, tags::rotation_direction, tags::scan_arc, tags::actual_frame_duration,
        tags::number_of_frames_in_rotation}}};
}

struct NuclideCode {
  const char* name;
  const char* snomed;
  const char* old_snomed;
  const char* meaning;
};

// From the standard's context groups 18 and 4020.
constexpr std::array<NuclideCode, 11> nuclide_codes{{{"Tc-99m", "72454006", "C-163A8", "^99m^Technetium"},
                                                     {"Lu-177", "447553000", "C-101ED", "^177^Lutetium"},
                                                     {"I-123", "21572004", "C-114A4", "^123^Iodine"},
                                                     {"I-131", "1368003", "C-114B1", "^131^Iodine"},
                                                     {"In-111", "56609000", "C-145A4", "^111^Indium"},
                                                     {"Tl-201", "60057003", "C-138A9", "^201^Thallium"},
                                                     {"Ga-67", "2008008", "C-131A2", "^67^Gallium"},
                                                     {"Y-90", "14691008", "C-162A7", "^90^Yttrium"},
                                                     {"Sm-153", "419804008", "C-B1134", "^153^Samarium"},
                                                     {"Ra-223", "24853006", "C-136A2", "^223^Radium"},
                                                     {"F-18", "77004003", "C-111A1", "^18^Fluorine"}}};

std::string read_nuclide(const Item& root) {
  const Item drug = root.item(tags::radiopharmaceutical_information_sequence);
  const Item code = drug.item(tags::radionuclide_code_sequence);
  const std::string value = code.text(tags::code_value);
  for (const NuclideCode& known : nuclide_codes) {
    if (value == known.snomed || value == known.old_snomed) {
      return known.name;
    }
  }
  if (const std::string meaning = code.text(tags::code_meaning); !meaning.empty()) {
    return find_nuclide(meaning).value_or(Nuclide{meaning}).name;
  }
  std::vector<std::string> hints{drug.text(tags::radiopharmaceutical)};
  for (const Item& window : root.items(tags::energy_window_information_sequence)) {
    hints.push_back(window.text(tags::energy_window_name));
  }
  for (const std::string& hint : hints) {
    if (const std::optional<Nuclide> nuclide = find_nuclide(hint)) {
      return nuclide->name;
    }
  }
  return {};
}

void write_nuclide(const Item& root, const std::string& name) {
  if (name.empty()) {
    return;
  }
  const Item code =
      root.make_item(tags::radiopharmaceutical_information_sequence).make_item(tags::radionuclide_code_sequence);
  const std::string usual_name = find_nuclide(name).value_or(Nuclide{name}).name;
  const auto* known = std::ranges::find(nuclide_codes, usual_name, &NuclideCode::name);
  const bool standard = known != nuclide_codes.end();
  // A scheme whose name starts with 99 is private.
  code.set(tags::code_value, standard ? known->snomed : usual_name.substr(0, 16));
  code.set(tags::coding_scheme_designator, standard ? "SCT" : "99OSEM");
  code.set(tags::code_meaning, standard ? known->meaning : usual_name.substr(0, 64));
}

void read_start(const Item& root, Study& study) {
  const std::string both = root.text(tags::acquisition_date_time);
  const std::size_t date_length = std::min<std::size_t>(both.size(), 8);
  // A date and a time are taken together, since they may be on either side of midnight.
  const std::array<std::pair<std::string, std::string>, 3> starts{
      {{root.text(tags::acquisition_date), root.text(tags::acquisition_time)},
       {both.substr(0, date_length), both.substr(date_length, both.find_first_of("+-") - date_length)},
       {root.text(tags::series_date), root.text(tags::series_time)}}};
  for (const auto& [date, time] : starts) {
    const Moment given = moment_from(date, time);
    if (!study.start.seconds && given.seconds) {
      study.start = {given.day ? given.day : study.start.day, given.seconds};
    } else if (!study.start.day) {
      study.start.day = given.day;
    }
  }
}

}  // namespace

Study read_study(const Item& root) {
  Study study{.frame_of_reference = root.text(tags::frame_of_reference_uid)};
  if (const std::string nuclide = read_nuclide(root); !nuclide.empty()) {
    study.tracers = {{nuclide}};
  }
  read_start(root, study);
  for (const Kept& kept : kept_attributes()) {
    Item item = root;
    for (const Tag sequence : kept.path) {
      item = item.item(sequence);
    }
    for (const Tag tag : kept.attributes) {
      if (std::string value = item.text(tag); !value.empty()) {
        study.dicom[kept.name(tag)] = std::move(value);
      }
    }
  }
  return study;
}

void write_study(const Item& root, const Study& study) {
  for (const Tag sequence : {tags::patient_orientation_code_sequence, tags::patient_gantry_relationship_code_sequence,
                             tags::radiopharmaceutical_information_sequence, tags::rotation_information_sequence}) {
    root.set(sequence);
  }
  for (const Kept& kept : kept_attributes()) {
    const auto is_known = [&](Tag tag) { return study.dicom.contains(kept.name(tag)); };
    if (kept.rule == Kept::all_or_none && !std::ranges::all_of(kept.attributes, is_known)) {
      continue;
    }
    for (const Tag tag : kept.attributes) {
      if (is_known(tag) || kept.rule == Kept::even_if_empty) {
        Item item = root;
        for (const Tag sequence : kept.path) {
          item = item.make_item(sequence);
        }
        item.set(tag, is_known(tag) ? study.dicom.at(kept.name(tag)) : "");
      }
    }
  }
  if (root.text(tags::study_instance_uid).empty()) {
    root.set(tags::study_instance_uid, new_uid());
  }
  if (root.text(tags::body_part_examined).empty() && root.text(tags::laterality).empty()) {
    root.set(tags::laterality);
  }
  if (!study.frame_of_reference.empty()) {
    root.set(tags::frame_of_reference_uid, study.frame_of_reference);
    root.set(tags::position_reference_indicator);
  }
  root.set(tags::acquisition_date, date_text(study.start));
  root.set(tags::acquisition_time, time_text(study.start));
  if (const Item drug = root.item(tags::radiopharmaceutical_information_sequence); drug.exists()) {
    drug.set(tags::radionuclide_code_sequence);
  }
  write_nuclide(root, study.nuclide());
}

}  // namespace osem::dicom
