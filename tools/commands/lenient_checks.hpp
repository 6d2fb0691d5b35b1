// For commands that only copy or compare values, and so make no wrong image of a flawed file.
#pragma once

#include <algorithm>

#include "tools/flags/request.hpp"
#include "tools/support/log.hpp"

namespace osem {

inline std::vector<Check> every_check() {
  std::vector<Check> all(all_checks().size());
  std::ranges::transform(all_checks(), all.begin(), &NamedCheck::check);
  return all;
}

/// Every refusal is a warning.
inline Checks lenient_checks() { return log::checks(every_check()); }

/// So that one set of flags serves every command.
inline void add_idle_accept_flag(Flags& flags, std::vector<Check>& accepted) {
  add_accept_flag(flags, accepted);
  flags.find("--accept").unrecorded().help = "Not needed: checks only warn here";
}

}  // namespace osem
