#include "io/dicom/item.hpp"

#include <dcmtk/dcmdata/dcdatset.h>
#include <dcmtk/dcmdata/dcistrmb.h>
#include <dcmtk/dcmdata/dcsequen.h>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <string_view>

#include "data/support/error.hpp"
#include "data/support/words.hpp"
#include "io/dicom/character_set.hpp"

namespace osem::dicom {
namespace {

DcmTagKey key(Tag tag) { return {tag.group, tag.element}; }

DcmElement* find_element(DcmItem* item, Tag tag) {
  DcmElement* element = nullptr;
  return item != nullptr && item->findAndGetElement(key(tag), element).good() ? element : nullptr;
}

/// The value of an attribute whose type neither the file nor the dictionary gives.
std::span<const Uint8> untyped_bytes(DcmElement* element) {
  Uint8* bytes = nullptr;
  const bool untyped = element != nullptr && DcmVR(element->getVR()).getValidEVR() == EVR_UN;
  if (!untyped || element->getUint8Array(bytes).bad() || bytes == nullptr) {
    return {};
  }
  return {bytes, element->getLength()};
}

/// Replaces a private sequence that was read as bytes, as it is in implicit VR, by its items.
void parse_untyped_sequence(DcmItem& parent, Tag tag, std::span<const Uint8> bytes) {
  // With an undefined length and a delimiter around it, any reader knows it for a sequence.
  const std::array<Uint16, 4> start{tag.group, tag.element, 0xFFFF, 0xFFFF};
  const std::array<Uint16, 4> end{0xFFFE, 0xE0DD, 0, 0};
  std::string encoded(reinterpret_cast<const char*>(start.data()), sizeof start);
  encoded.append(bytes.begin(), bytes.end()).append(reinterpret_cast<const char*>(end.data()), sizeof end);
  DcmInputBufferStream stream;
  stream.setBuffer(encoded.data(), static_cast<offile_off_t>(encoded.size()));
  stream.setEos();
  DcmDataset parsed;
  parsed.transferInit();
  const bool good = parsed.read(stream, EXS_LittleEndianImplicit).good();
  parsed.transferEnd();
  if (good) {
    parent.insert(parsed.remove(key(tag)), true);
  }
}

std::string stored_text(DcmItem* item, Tag tag) {
  DcmElement* element = find_element(item, tag);
  OFString value;
  if (element == nullptr || element->getOFStringArray(value, false).bad()) {
    return {};
  }
  return std::string(trimmed({value.c_str(), value.size()}));
}

std::vector<double> parse_numbers(std::string_view words, Tag tag) {
  std::vector<double> values;
  for (const std::string& word : split_values(words)) {
    const std::optional<double> value = to_number(word);
    if (!value) {
      throw InputError(text(tag), " holds '", word.substr(0, 32), "', which is not a number: mend it");
    }
    values.push_back(*value);
  }
  return values;
}

std::string number_text(double value, bool decimal_string) {
  constexpr std::size_t longest_decimal_string = 16;
  std::string result = fmt::format("{}", value + 0.0);
  for (int digits = 14; decimal_string && result.size() > longest_decimal_string; --digits) {
    result = fmt::format("{:.{}g}", value, digits);
  }
  return result;
}

void check_written(const OFCondition& status, Tag tag) {
  if (status.bad()) {
    throw InputError("cannot hold this ", tag, ": ", status.text());
  }
}

}  // namespace

std::vector<std::string> split_values(std::string_view values) {
  std::vector<std::string> parts = split(values, '\\');
  parts.resize(parts.size() - (parts.back().empty() ? 1 : 0));
  std::ranges::transform(parts, parts.begin(), trimmed);
  return parts;
}

std::string keyword(Tag tag) { return DcmTag(key(tag)).getTagName(); }

Tag::operator TextPart() const {
  return TextPart(text(group % 2 == 0 ? keyword(*this) : "the private attribute", ' ', key(*this).toString().c_str()));
}

std::string Item::text(Tag tag) const {
  const std::string stored = stored_text(item_, tag);
  return is_ascii(stored) ? stored : decoded(stored, stored_text(item_->getRootItem(), DCM_SpecificCharacterSet));
}

std::vector<std::string> Item::texts(Tag tag) const { return split_values(text(tag)); }

std::string Item::text(Tag tag, std::size_t position) const {
  const std::vector<std::string> values = texts(tag);
  return position < values.size() ? values[position] : std::string();
}

std::vector<double> Item::numbers(Tag tag) const { return parse_numbers(text(tag), tag); }

std::optional<double> Item::positive(Tag tag) const { return number(tag) > 0 ? number(tag) : std::nullopt; }

std::optional<double> Item::number(Tag tag) const {
  const std::vector<double> values = numbers(tag);
  return values.empty() ? std::nullopt : std::optional(values.front());
}

std::vector<double> Item::numbers(Tag tag, std::size_t count) const {
  std::vector<double> values = numbers(tag);
  if (!values.empty() && values.size() != count) {
    throw InputError(osem::text(tag), " has ", values.size(), " values but needs ", count, ": export the file again");
  }
  return values;
}

template <class Number>
std::vector<double> Item::private_numbers(Tag tag) const {
  const std::span<const Uint8> bytes = untyped_bytes(find_element(item_, tag));
  if (bytes.empty()) {
    return numbers(tag);
  }
  const std::string words(bytes.begin(), bytes.end());
  if (bytes.size() < sizeof(Number) || words.find_first_not_of("0123456789.+-\\ ") == std::string::npos) {
    return parse_numbers(words, tag);
  }
  std::vector<Number> values(bytes.size() / sizeof(Number));
  std::memcpy(values.data(), bytes.data(), values.size() * sizeof(Number));
  return {values.begin(), values.end()};
}

template <class Number>
std::vector<double> Item::private_numbers(const PrivateTag& tag) const {
  for (std::uint16_t block = 0x10; block <= 0xFF; ++block) {
    if (text({tag.group, block}) == tag.creator) {
      return private_numbers<Number>(Tag{tag.group, static_cast<std::uint16_t>(block * 0x100 + tag.offset)});
    }
  }
  return {};
}

template std::vector<double> Item::private_numbers<double>(Tag) const;
template std::vector<double> Item::private_numbers<float>(const PrivateTag&) const;
template std::vector<double> Item::private_numbers<double>(const PrivateTag&) const;

std::vector<Item> Item::items(Tag sequence) const {
  if (const std::span<const Uint8> bytes = untyped_bytes(find_element(item_, sequence)); !bytes.empty()) {
    parse_untyped_sequence(*item_, sequence, bytes);
  }
  std::vector<Item> result;
  DcmSequenceOfItems* list = nullptr;
  if (exists() && item_->findAndGetSequence(key(sequence), list).good()) {
    for (DcmObject* next = list->nextInContainer(nullptr); next != nullptr; next = list->nextInContainer(next)) {
      result.emplace_back(static_cast<DcmItem*>(next));
    }
  }
  return result;
}

Item Item::item(Tag sequence, std::size_t position) const {
  const std::vector<Item> all = items(sequence);
  return position < all.size() ? all[position] : Item();
}

void Item::set(Tag tag, const std::string& value) const {
  DcmTag typed(key(tag));
  if (typed.getEVR() == EVR_xs) {  // US or SS, as the pixels are.
    typed.setVR(Item(item_->getRootItem()).number(DCM_PixelRepresentation) == 1 ? EVR_SS : EVR_US);
  }
  check_written(value.empty() ? item_->insertEmptyElement(typed) : item_->putAndInsertString(typed, value.c_str()),
                tag);
}

void Item::set_numbers(Tag tag, const std::vector<double>& values) const {
  std::string joined;
  for (const double value : values) {
    joined.append(joined.empty() ? "" : "\\").append(number_text(value, DcmTag(key(tag)).getEVR() == EVR_DS));
  }
  set(tag, joined);
}

Item Item::make_item(Tag sequence, std::size_t position) const {
  DcmItem* made = nullptr;
  check_written(item_->findOrCreateSequenceItem(key(sequence), made, static_cast<long>(position)), sequence);
  return Item(made);
}

}  // namespace osem::dicom
