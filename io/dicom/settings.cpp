#include "io/dicom/settings.hpp"

#include "data/metadata.hpp"
#include "io/dicom/kind.hpp"

namespace osem::dicom {
namespace {

constexpr const char* backwards_attribute = "frames_reversed";

}  // namespace

StoredSettings read_settings(const Item& root) {
  if (maker_of(root) != Maker::osem) {
    return {};
  }
  Attributes attributes =
      merged(parse_attributes(root.text(DCM_ImageComments)), parse_attributes(root.text(DCM_TextValue)));
  const bool is_backwards = attributes.erase(backwards_attribute) > 0;
  return {attributes, is_backwards};
}

void write_settings(const Item& root, const StoredSettings& settings) {
  Attributes attributes = without_identity(settings.attributes);
  if (settings.is_backwards) {
    attributes[backwards_attribute] = Index{1};
  }
  constexpr std::size_t longest_comment = 10240;
  const std::string json = json_text(attributes);
  root.set(json.size() <= longest_comment ? DCM_ImageComments : DCM_TextValue, json);
}

}  // namespace osem::dicom
