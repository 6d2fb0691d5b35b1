#include "tools/flags/value.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cmath>

#include "data/support/words.hpp"

namespace osem {
namespace {

template <class Number>
std::optional<Number> number_in(const std::string* word) {
  if (word == nullptr) {
    return std::nullopt;
  }
  Number value{};
  const char* last = word->data() + word->size();
  const bool has_plus = word->starts_with('+') && !word->starts_with("+-");
  const auto [end, error] = std::from_chars(word->data() + (has_plus ? 1 : 0), last, value);
  return error == std::errc{} && end == last ? std::optional(value) : std::nullopt;
}

}  // namespace

std::string Value::word(char separator) const {
  const auto spell = [&]<class Kind>(const Kind& own) -> std::string {
    if constexpr (std::is_same_v<Kind, List>) {
      std::vector<std::string> words;
      words.reserve(own.size());
      for (const Value& part : own) {
        words.push_back(part.word());
      }
      return joined(words, {&separator, 1});
    } else if constexpr (requires { own.name; }) {
      return own.name;
    } else {
      return fmt::format("{}", own);  // A number is the shortest that reads back the same.
    }
  };
  return std::visit(spell, held);
}

std::optional<double> Value::number() const {
  const std::optional<double> value = get<double>() != nullptr  ? *get<double>()
                                      : get<Index>() != nullptr ? static_cast<double>(*get<Index>())
                                                                : number_in<double>(get<std::string>());
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::optional<Index> Value::whole() const {
  constexpr double largest_exact = 1e15;
  if (const auto* real = get<double>();
      real != nullptr && *real == std::floor(*real) && std::abs(*real) < largest_exact) {
    return static_cast<Index>(*real);
  }
  return get<Index>() != nullptr ? *get<Index>() : number_in<Index>(get<std::string>());
}

Value::List Value::parts(char separator) const {
  if (const auto* list = get<List>()) {
    return *list;
  }
  if (get<std::string>() == nullptr) {
    return {*this};
  }
  List all;
  for (std::string& part : split(word(), separator)) {
    all.push_back({std::move(part)});
  }
  return all;
}

}  // namespace osem
