#include "io/dicom/scale.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/support/error.hpp"

namespace osem::dicom {
namespace {

struct UnitNames {
  Units units;
  const char* term;  ///< In Units or Rescale Type.
  const char* ucum;
  const char* meaning;
};

constexpr std::array<UnitNames, 5> unit_names{{{Units::unknown, "US", "1", "no units"},
                                               {Units::counts, "CNTS", "{counts}", "Counts"},
                                               {Units::becquerel_per_ml, "BQML", "Bq/ml", "Becquerels/milliliter"},
                                               {Units::hounsfield, "HU", "[hnsf'U]", "Hounsfield unit"},
                                               {Units::per_cm, "1CM", "/cm", "/Centimeter"}}};

Units named_units(const std::string& word) {
  const auto* found = std::ranges::find_if(
      unit_names, [&](const UnitNames& names) { return word == names.term || word == names.ucum; });
  return found == unit_names.end() ? Units::unknown : found->units;
}

Units rescaled_units(const Item& root, const Item& rescale) {
  const std::string word = root.text(DCM_Units).empty() ? rescale.text(DCM_RescaleType) : root.text(DCM_Units);
  return word.empty() && root.text(DCM_Modality) == "CT" ? Units::hounsfield : named_units(word);
}

bool same(double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(a); }

}  // namespace

Scale read_scale(const Item& root, const Item& rescale, const Item& mapping) {
  Scale scale{rescale.number(DCM_RescaleSlope).value_or(1), rescale.number(DCM_RescaleIntercept).value_or(0),
              rescaled_units(root, rescale)};
  const bool changes_nothing = scale.slope == 1 && scale.intercept == 0;
  if (const std::optional<double> slope = mapping.number(DCM_RealWorldValueSlope)) {
    const Scale mapped{*slope, mapping.number(DCM_RealWorldValueIntercept).value_or(0),
                       named_units(mapping.item(DCM_MeasurementUnitsCodeSequence).text(DCM_CodeValue))};
    const bool agrees = same(mapped.slope, scale.slope) && same(mapped.intercept, scale.intercept);
    if (agrees ? mapped.units != Units::unknown : changes_nothing) {
      scale = mapped;
    }
  } else if (changes_nothing && root.text(DCM_ImageType, 2).starts_with("RECON")) {
    const std::vector<double> divisor = root.private_numbers<float>(tags::siemens_pixel_scale);
    scale.slope = !divisor.empty() && divisor[0] > 0 ? 1 / divisor[0] : 1;
  }
  if (scale.slope == 0) {
    throw InputError(text(Tag(DCM_RescaleSlope)), " is 0, which would erase every value: mend it");
  }
  return scale;
}

void rescale_values(const Scale& scale, std::span<float> values) {
  if (scale.slope == 1 && scale.intercept == 0) {
    return;
  }
  for (float& value : values) {
    value = static_cast<float>(scale.slope * value + scale.intercept);
  }
}

void write_scale(const Item& root, const Scale& scale, double lowest_stored, double highest_stored) {
  const UnitNames& names = *std::ranges::find(unit_names, scale.units, &UnitNames::units);
  root.set_numbers(DCM_RescaleSlope, {scale.slope});
  root.set_numbers(DCM_RescaleIntercept, {scale.intercept});
  root.set(DCM_RescaleType, names.term);
  if (scale.units == Units::counts || scale.units == Units::becquerel_per_ml) {
    root.set(DCM_Units, names.term);
  }
  const Item mapping = root.make_item(DCM_RealWorldValueMappingSequence);
  mapping.set(DCM_LUTLabel, names.term);
  mapping.set(DCM_LUTExplanation, names.meaning);
  mapping.set_numbers(DCM_RealWorldValueFirstValueMapped, {lowest_stored});
  mapping.set_numbers(DCM_RealWorldValueLastValueMapped, {highest_stored});
  mapping.set_numbers(DCM_RealWorldValueSlope, {scale.slope});
  mapping.set_numbers(DCM_RealWorldValueIntercept, {scale.intercept});
  const Item code = mapping.make_item(DCM_MeasurementUnitsCodeSequence);
  code.set(DCM_CodeValue, names.ucum);
  code.set(DCM_CodingSchemeDesignator, "UCUM");
  code.set(DCM_CodeMeaning, names.meaning);
}

}  // namespace osem::dicom
