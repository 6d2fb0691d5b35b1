#include "data/attributes.hpp"

#include <fmt/core.h>

#include <cmath>

#include "data/support/error.hpp"

namespace osem {

std::optional<double> find_number(const Attributes& attributes, const std::string& name) {
  const auto found = attributes.find(name);
  if (found == attributes.end()) {
    return std::nullopt;
  }
  if (const auto* word = std::get_if<std::string>(&found->second)) {
    throw InputError("the attribute ", name, " is '", *word, "': save it as one number");
  }
  const auto* whole = std::get_if<Index>(&found->second);
  const double value = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(found->second);
  if (!std::isfinite(value)) {
    throw InputError("the attribute ", name, " is ", value, ": make it finite, or remove it");
  }
  return value;
}

std::optional<double> find_length(const Attributes& attributes, const std::string& name) {
  const std::optional<double> length = find_number(attributes, name);
  if (length && *length <= 0) {
    throw InputError("the attribute ", name, " is ", *length, ": make it positive, or remove it");
  }
  return length;
}

std::string attribute_text(const Attribute& attribute, int digits) {
  const auto* real = std::get_if<double>(&attribute);
  return real != nullptr ? fmt::format("{:.{}g}", *real, digits)
                         : std::visit([](const auto& value) { return text(value); }, attribute);
}

std::string find_text(const Attributes& attributes, const std::string& name) {
  const auto found = attributes.find(name);
  const auto* words = found == attributes.end() ? nullptr : std::get_if<std::string>(&found->second);
  return words != nullptr ? *words : "";
}

}  // namespace osem
