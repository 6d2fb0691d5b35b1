// Settings as the words that an output records, and that a user would type.
#pragma once

#include <array>

#include "data/support/words.hpp"
#include "recon/model/recon_options.hpp"
#include "recon/model/study.hpp"

namespace osem {

// Each in the order of its enumeration.
constexpr auto names_of(PsfMode /*any*/) { return std::array{"2d", "3d"}; }
constexpr auto names_of(Direction /*any*/) { return std::array{"cw", "ccw"}; }
constexpr auto names_of(Backend /*any*/) { return std::array{"auto", "cuda", "cpu", "reference"}; }
constexpr auto names_of(Modality /*any*/) { return std::array{"unknown", "spect", "pet"}; }
constexpr auto names_of(Algorithm /*any*/) { return std::array{"osem", "osl", "bsrem", "map"}; }
constexpr auto names_of(PriorKind /*any*/) { return std::array{"quadratic", "rdp"}; }

template <class Choice>
requires std::is_enum_v<Choice> std::string to_word(Choice choice) {
  return names_of(choice).at(static_cast<std::size_t>(choice));
}

/// In any letter case. Throws InputError, listing the names.
template <class Choice>
Choice choice_named(std::string_view word) {
  std::vector<std::string> offered;
  for (std::size_t index = 0; index < names_of(Choice{}).size(); ++index) {
    const std::string name = names_of(Choice{})[index];
    if (name != "unknown" && offered.emplace_back(name) == lower_case(word)) {
      return static_cast<Choice>(index);
    }
  }
  throw InputError("give ", joined(std::vector(offered.begin(), offered.end() - 1), ", "), " or ", offered.back());
}

inline std::string to_word(ScatterMethod method) { return method == ScatterMethod::tew ? "tew" : "dew"; }
inline std::string to_word(Range range) { return text(range.begin, ":", range.end); }
inline std::string to_word(GridSize size) { return text(size.nx, "x", size.ny); }
inline std::string to_word(const Point& point) { return text(point[0], ",", point[1], ",", point[2]); }
inline std::string to_word(const Holes& holes) {
  return to_word(Point{holes.diameter_mm, holes.septum_mm, holes.length_mm});
}

}  // namespace osem
