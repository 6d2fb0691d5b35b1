#include "io/dicom/kind.hpp"

#include <algorithm>
#include <array>

#include "data/support/error.hpp"
#include "data/support/words.hpp"

namespace osem::dicom {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 7> other_collimators{{{"FANB", "a fan-beam"},
                                                                                {"PINH", "a pinhole"},
                                                                                {"CONE", "a cone-beam"},
                                                                                {"SLNT", "a slant-hole"},
                                                                                {"ASTG", "an astigmatic"},
                                                                                {"DIVG", "a diverging"},
                                                                                {"NONE", "no"}}};

void check_parallel(const Item& detector) {
  constexpr const char* remedy = ": osem models only parallel holes";
  const std::string type = detector.text(DCM_CollimatorType);
  for (const auto& [term, words] : other_collimators) {
    if (type == term) {
      throw InputError("was taken with ", words, " collimator (", Tag(DCM_CollimatorType), " is ", type, ")", remedy);
    }
  }
  const std::string name = detector.text(DCM_CollimatorGridName);
  for (const char* word : {"fan", "pinhole", "cone", "smartzoom"}) {
    if (type != "PARA" && lower_case(name).find(word) != std::string::npos) {
      throw InputError("was taken with the collimator '", name, "' (", Tag(DCM_CollimatorGridName), ")", remedy);
    }
  }
  if (const double focus = type == "PARA" ? 0 : detector.number(DCM_FocalDistance).value_or(0); focus != 0) {
    throw InputError("was taken with a focused collimator, such as a fan-beam one (", Tag(DCM_FocalDistance), " is ",
                     focus, " mm)", remedy);
  }
}

}  // namespace

Kind kind_of(const Item& root) {
  const std::string type = root.text(DCM_ImageType, 2);
  if (type == "TOMO" || type == "GATED TOMO") {
    return Kind::projections;
  }
  if (type == "STATIC" || type == "WHOLE BODY" ||
      (root.text(DCM_Modality) == "NM" && (type == "DYNAMIC" || type == "GATED"))) {
    return Kind::planar;
  }
  if (type.starts_with("RECON") || !root.text(DCM_SliceVector).empty()) {
    return Kind::volume;
  }
  if (!root.text(DCM_AngularViewVector).empty()) {
    return Kind::projections;
  }
  const bool is_placed =
      !root.text(DCM_ImagePositionPatient).empty() || root.item(DCM_PerFrameFunctionalGroupsSequence).exists();
  return is_placed && type != "LOCALIZER" ? Kind::volume : Kind::other;
}

bool is_corrected(const Item& root, const std::string& term) {
  return std::ranges::count(root.texts(DCM_CorrectedImage), term) > 0;
}

std::string describe_kind(const Item& root) {
  const std::string modality = root.text(DCM_Modality) == "PT" ? "PET" : root.text(DCM_Modality);
  const std::string type = text(" (", Tag(DCM_ImageType), " is '", root.text(DCM_ImageType), "')");
  switch (kind_of(root)) {
    case Kind::projections:
      return "SPECT projections" + type;
    case Kind::planar:
      return "a planar scan" + type;
    case Kind::volume:
      return "an already reconstructed " + modality + " image" + type;
    case Kind::other:
      break;
  }
  return "a DICOM object of modality '" + modality + "' with no slice position" + type;
}

void check_is_parallel_tomography(const Item& root) {
  if (kind_of(root) != Kind::projections) {
    throw InputError("holds ", describe_kind(root), ", not SPECT projections: export the raw TOMO acquisition");
  }
  if (root.text(DCM_ImageType, 3) == "TRANSMISSION") {
    throw InputError("holds a transmission scan, not emission data: export the EMISSION acquisition");
  }
  for (const Item& detector : root.items(DCM_DetectorInformationSequence)) {
    check_parallel(detector);
  }
}

}  // namespace osem::dicom
