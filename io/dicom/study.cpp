#include "io/dicom/study.hpp"

#include <algorithm>

#include "io/dicom/moments.hpp"
#include "io/dicom/tracers.hpp"

namespace osem::dicom {
namespace {

/// Attributes that are kept, and the sequences that lead to the item that holds them.
struct Kept {
  enum Rule {
    if_known,
    even_if_empty,
    all_or_none,
    each_item,     ///< All or none, of every item of one sequence, with backslashes between the items' values.
    only_read,     ///< The image has its own, made from these.
    only_written,  ///< Files of release 0.1.0 hold them here, and not in a Tracer.
  };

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
      {Kept::if_known,
       {},
       {tags::patient_identity_removed, tags::deidentification_method, tags::longitudinal_temporal_information_modified,
        tags::lossy_image_compression, tags::lossy_image_compression_ratio, tags::lossy_image_compression_method}},
      {Kept::each_item, {tags::deidentification_method_code_sequence}, code},
      {Kept::only_read,
       {},
       {tags::sop_class_uid, tags::sop_instance_uid, tags::series_number, tags::series_description, tags::image_id,
        tags::corrected_image}},
      {Kept::all_or_none, {tags::patient_orientation_code_sequence}, code},
      {Kept::all_or_none,
       {tags::patient_orientation_code_sequence, tags::patient_orientation_modifier_code_sequence},
       code},
      {Kept::all_or_none, {tags::patient_gantry_relationship_code_sequence}, code},
      {Kept::only_written,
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

std::optional<double> read_tube_kvp(const Item& root) {
  for (const Tag groups : {tags::shared_functional_groups_sequence, tags::per_frame_functional_groups_sequence}) {
    if (const std::optional<double> kvp = root.item(groups).item(tags::ct_x_ray_details_sequence).positive(tags::kvp)) {
      return kvp;
    }
  }
  return root.positive(tags::kvp);
}

void read_kept(const Item& root, const Kept& kept, Exam& exam) {
  std::vector<Item> items{root};
  for (const Tag sequence : kept.path) {
    items = items.empty() ? items : items.front().items(sequence);
  }
  items.resize(kept.rule == Kept::each_item ? items.size() : 1);
  for (const Tag tag : kept.attributes) {
    std::string values;
    for (const Item& item : items) {
      values += text(values.empty() ? "" : "\\", item.text(tag));
    }
    if (!values.empty()) {
      exam.dicom[kept.name(tag)] = values;
    }
  }
}

void write_kept(const Item& root, const Kept& kept, const Exam& exam) {
  const auto is_known = [&](Tag tag) { return exam.dicom.contains(kept.name(tag)); };
  const bool needs_all = kept.rule == Kept::all_or_none || kept.rule == Kept::each_item;
  if (needs_all && !std::ranges::all_of(kept.attributes, is_known)) {
    return;
  }
  for (const Tag tag : kept.attributes) {
    if (!is_known(tag) && kept.rule != Kept::even_if_empty) {
      continue;
    }
    const std::string value = is_known(tag) ? exam.dicom.at(kept.name(tag)) : "";
    const std::vector<std::string> values = kept.rule == Kept::each_item ? split_values(value) : std::vector{value};
    for (std::size_t position = 0; position < values.size(); ++position) {
      Item item = root;
      for (const Tag sequence : kept.path) {
        item = item.make_item(sequence, position);
      }
      item.set(tag, values[position]);
    }
  }
}

/// What the standard requires, and the source may lack.
void write_required(const Item& root) {
  if (root.text(tags::study_instance_uid).empty()) {
    root.set(tags::study_instance_uid, new_uid());
  }
  if (root.text(tags::body_part_examined).empty() && root.text(tags::laterality).empty()) {
    root.set(tags::laterality);
  }
  if (root.text(tags::patient_identity_removed) == "YES" && root.text(tags::deidentification_method).empty() &&
      !root.item(tags::deidentification_method_code_sequence).exists()) {
    root.set(tags::deidentification_method, "Not stated by the source");
  }
}

}  // namespace

std::string kept_text(const Exam& exam, Tag tag) {
  const auto found = exam.dicom.find(keyword(tag));
  return found == exam.dicom.end() ? std::string() : found->second;
}

Exam read_study(const File& file) {
  const Item root = file.root();
  Exam exam{.tracers = read_tracers(root),
            .frame_of_reference = root.text(tags::frame_of_reference_uid),
            .tube_kvp = read_tube_kvp(root)};
  read_moments(root, exam);
  for (const Kept& kept : kept_attributes()) {
    if (kept.rule != Kept::only_written) {
      read_kept(root, kept, exam);
    }
  }
  if (file.is_lossy()) {
    exam.dicom[keyword(tags::lossy_image_compression)] = "01";
  }
  return exam;
}

void write_study(const Item& root, const Exam& exam) {
  for (const Tag sequence : {tags::patient_orientation_code_sequence, tags::patient_gantry_relationship_code_sequence,
                             tags::radiopharmaceutical_information_sequence, tags::rotation_information_sequence}) {
    root.set(sequence);
  }
  for (const Kept& kept : kept_attributes()) {
    if (kept.rule != Kept::only_read) {
      write_kept(root, kept, exam);
    }
  }
  write_required(root);
  if (!exam.frame_of_reference.empty()) {
    root.set(tags::frame_of_reference_uid, exam.frame_of_reference);
    root.set(tags::position_reference_indicator);
  }
  if (exam.tube_kvp) {
    root.set_numbers(tags::kvp, {*exam.tube_kvp});
  }
  write_moments(root, exam);
  write_tracers(root, exam.tracers);
}

}  // namespace osem::dicom
