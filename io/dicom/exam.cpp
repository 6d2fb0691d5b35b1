#include "io/dicom/exam.hpp"

#include <algorithm>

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
  const std::vector<Tag> code{DCM_CodeValue, DCM_CodingSchemeDesignator, DCM_CodeMeaning};
  return {
      {Kept::even_if_empty,
       {},
       {DCM_PatientName, DCM_PatientID, DCM_PatientBirthDate, DCM_PatientSex, DCM_StudyInstanceUID, DCM_StudyDate,
        DCM_StudyTime, DCM_StudyID, DCM_AccessionNumber, DCM_ReferringPhysicianName}},
      {Kept::if_known,
       {},
       {DCM_IssuerOfPatientID, DCM_PatientAge, DCM_PatientSize, DCM_PatientWeight, DCM_StudyDescription,
        DCM_BodyPartExamined, DCM_Laterality, DCM_TimezoneOffsetFromUTC}},
      {Kept::if_known,
       {},
       {DCM_PatientIdentityRemoved, DCM_DeidentificationMethod, DCM_LongitudinalTemporalInformationModified,
        DCM_LossyImageCompression, DCM_LossyImageCompressionRatio, DCM_LossyImageCompressionMethod}},
      {Kept::each_item, {DCM_DeidentificationMethodCodeSequence}, code},
      {Kept::only_read,
       {},
       {DCM_SOPClassUID, DCM_SOPInstanceUID, DCM_SeriesNumber, DCM_SeriesDescription, DCM_ImageID, DCM_CorrectedImage}},
      {Kept::all_or_none, {DCM_PatientOrientationCodeSequence}, code},
      {Kept::all_or_none, {DCM_PatientOrientationCodeSequence, DCM_PatientOrientationModifierCodeSequence}, code},
      {Kept::all_or_none, {DCM_PatientGantryRelationshipCodeSequence}, code},
      {Kept::only_written,
       {DCM_RadiopharmaceuticalInformationSequence},
       {DCM_Radiopharmaceutical, DCM_RadiopharmaceuticalStartTime, DCM_RadiopharmaceuticalStartDateTime,
        DCM_RadionuclideTotalDose}},
      {Kept::even_if_empty, {DCM_DetectorInformationSequence}, {DCM_CollimatorType}},
      {Kept::if_known, {DCM_DetectorInformationSequence}, {DCM_CollimatorGridName}},
      {Kept::all_or_none,
       {DCM_RotationInformationSequence},
       {DCM_StartAngle, DCM_AngularStep, DCM_RotationDirection, DCM_ScanArc, DCM_ActualFrameDuration,
        DCM_NumberOfFramesInRotation}}};
}

std::optional<double> read_tube_kvp(const Item& root) {
  for (const Tag groups : {DCM_SharedFunctionalGroupsSequence, DCM_PerFrameFunctionalGroupsSequence}) {
    if (const std::optional<double> kvp = root.item(groups).item(DCM_CTXRayDetailsSequence).positive(DCM_KVP)) {
      return kvp;
    }
  }
  return root.positive(DCM_KVP);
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
  if (root.text(DCM_StudyInstanceUID).empty()) {
    root.set(DCM_StudyInstanceUID, new_uid());
  }
  if (root.text(DCM_BodyPartExamined).empty() && root.text(DCM_Laterality).empty()) {
    root.set(DCM_Laterality);
  }
  if (root.text(DCM_PatientIdentityRemoved) == "YES" && root.text(DCM_DeidentificationMethod).empty() &&
      !root.item(DCM_DeidentificationMethodCodeSequence).exists()) {
    root.set(DCM_DeidentificationMethod, "Not stated by the source");
  }
}

}  // namespace

std::string kept_text(const Exam& exam, Tag tag) {
  const auto found = exam.dicom.find(keyword(tag));
  return found == exam.dicom.end() ? std::string() : found->second;
}

Exam read_exam(const File& file) {
  const Item root = file.root();
  Exam exam{.tracers = read_tracers(root),
            .frame_of_reference = root.text(DCM_FrameOfReferenceUID),
            .tube_kvp = read_tube_kvp(root),
            .is_clinical = true};
  read_moments(root, exam);
  for (const Kept& kept : kept_attributes()) {
    if (kept.rule != Kept::only_written) {
      read_kept(root, kept, exam);
    }
  }
  if (file.is_lossy()) {
    exam.dicom[keyword(DCM_LossyImageCompression)] = "01";
  }
  return exam;
}

void write_exam(const Item& root, const Exam& exam) {
  for (const Tag sequence : {DCM_PatientOrientationCodeSequence, DCM_PatientGantryRelationshipCodeSequence,
                             DCM_RadiopharmaceuticalInformationSequence, DCM_RotationInformationSequence}) {
    root.set(sequence);
  }
  for (const Kept& kept : kept_attributes()) {
    if (kept.rule != Kept::only_read) {
      write_kept(root, kept, exam);
    }
  }
  write_required(root);
  if (!exam.frame_of_reference.empty()) {
    root.set(DCM_FrameOfReferenceUID, exam.frame_of_reference);
    root.set(DCM_PositionReferenceIndicator);
  }
  if (exam.tube_kvp) {
    root.set_numbers(DCM_KVP, {*exam.tube_kvp});
  }
  write_moments(root, exam);
  write_tracers(root, exam.tracers);
}

}  // namespace osem::dicom
