// Solving a stack of independent slices in pieces: on every lane, device and rank, and from where a killed run ended.
#pragma once

#include "recon/run/piece_solving.hpp"

namespace osem {

struct Stream {
  const Job& job;
  const Schedule& schedule;
  Index time_slot;
};

/// On the first rank. `earlier` are the pieces that need not be solved. `store` gets each of the others, calibrated.
/// Both count slices from the job's first.
void lead_stream(Engine& engine, const Ranks& ranks, const Stream& stream, const std::vector<StoredPiece>& earlier,
                 const std::function<void(const StoredPiece&, std::span<const float>)>& store, const Advance& advance);

/// On every other rank, meanwhile.
void follow_stream(Engine& engine, const Ranks& ranks, const Stream& stream);

}  // namespace osem
