// Whose conventions a file follows.
#include <algorithm>
#include <array>

#include "data/support/words.hpp"
#include "io/dicom/kind.hpp"

namespace osem::dicom {

Maker maker_of(const Item& root) {
  const std::vector<std::string> words = words_of(root.text(DCM_Manufacturer));
  if (words.empty()) {
    // De-identification may blank the name, and leave the root of the maker's UIDs.
    return root.text(DCM_InstanceCreatorUID).starts_with("1.2.840.113619.") ? Maker::ge : Maker::other;
  }
  if (words[0] == "ge" || words[0] == "gems" || words[0] == "gehc" || words[0] == "general") {
    return Maker::ge;
  }
  if (words[0] == "siemens") {
    return Maker::siemens;
  }
  return words[0] == "osem" ? Maker::osem : Maker::other;
}

bool is_ge_with_two_heads(const Item& root) {
  constexpr std::array one_head{"615", "brivo", "mpr", "mps"};
  const std::vector<std::string> model = words_of(root.text(DCM_ManufacturerModelName));
  return maker_of(root) == Maker::ge && std::ranges::find_first_of(model, one_head) == model.end();
}

}  // namespace osem::dicom
