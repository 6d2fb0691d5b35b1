// Checking that ranks which share a command would each give the same bits.
#pragma once

#include "recon/run/engine.hpp"
#include "tools/flags/config.hpp"
#include "tools/flags/values.hpp"

namespace osem {

/// Every rank calls it. Throws InputError on a rank whose flags or back end differ from the first's.
inline void check_agreement(const Ranks& ranks, const std::vector<GivenFlag>& given, const Engine& engine) {
  if (ranks.place().ranks == 1) {
    return;
  }
  const std::vector<std::string> own{config_text(given), to_word(engine.backend())};
  const std::vector<std::string> first = ranks.broadcast(own);
  if (own[0] != first[0]) {
    throw InputError("was given other files or flags than rank 0, but ranks share one command: to run a different one ",
                     "on each, add {no_mpi}");
  }
  if (own[1] != first[1]) {
    throw InputError("its back end is ", own[1], " but rank 0's is ", first[1], ": give all one with {backend}");
  }
}

}  // namespace osem
