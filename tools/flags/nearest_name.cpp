#include "tools/flags/nearest_name.hpp"

#include <algorithm>
#include <optional>

#include "data/support/edit_distance.hpp"
#include "data/support/words.hpp"

namespace osem {
namespace {

std::string_view without_dashes(std::string_view name) {
  return name.substr(std::min(name.size(), name.find_first_not_of('-')));
}

}  // namespace

std::string plain_name(std::string_view name) {
  std::string plain = lower_case(std::string(name));
  std::ranges::replace(plain, '_', '-');
  std::ranges::replace(plain, ' ', '-');
  return plain;
}

NearestName nearest_name(std::string_view word, const std::vector<std::string>& names) {
  constexpr std::size_t longest_word = 64;
  constexpr std::size_t shortest_stem = 3;
  const std::string plain = plain_name(without_dashes(word).substr(0, longest_word));
  NearestName nearest;
  std::optional<std::pair<bool, std::size_t>> best;
  for (const std::string& name : names) {
    const std::string_view bare = without_dashes(name);
    const std::size_t edits = count_edits(plain, bare);
    const bool shares_stem =
        std::min(plain.size(), bare.size()) >= shortest_stem && (bare.starts_with(plain) || plain.starts_with(bare));
    const bool is_close = shares_stem || edits <= plain.size() / 3;
    if (const std::pair rank(!is_close, edits); !best || rank < *best) {
      best = rank;
      nearest = {name, is_close};
    }
  }
  return nearest;
}

}  // namespace osem
