// Cutting a stack into pieces that fit in memory.
#pragma once

#include <optional>
#include <vector>

#include "recon/footprint.hpp"

namespace osem {

/// Whether a stack's slices can be taken apart.
enum class Division {
  pieces,   ///< They can be read, solved and written in pieces.
  batches,  ///< They are all in host memory, but can be solved in batches.
  none,     ///< They are coupled.
};

struct Demand {
  Index slices = 1;
  Division division = Division::pieces;
  ScanParts parts{};
  Index bytes_per_slice = 1;  ///< Of a piece, in host memory and outside the workspace.
  Index fixed_bytes = 0;      ///< In host memory, however it is cut.
};

struct Supply {
  Index host_bytes = 0;
  std::optional<Index> device_bytes{};  ///< Of each device. Without it, the projector sees to what is free.
  Index workers = 1;                    ///< Each holds a piece.
  Index devices = 1;                    ///< Each holds a workspace.
  Index ranks = 1;
};

struct PieceSizes {
  Index piece = 0;            ///< Slices that are read at once.
  Index batch = 0;            ///< Slices that are solved at once.
  Index workers = 1;          ///< Pieces that are held at once.
  Index data_bytes = 0;       ///< On the host, outside the workspaces.
  Index workspace_bytes = 0;  ///< On the host, for all the devices.
  Index needed_bytes = 0;     ///< The least limit with which these sizes fit.
  bool fits = false;
};

/// The fastest sizes that fit; if none do, those that come nearest. `rows` are those of each whole scan.
PieceSizes fit_pieces(const TableModel& model, std::span<const Index> rows, const Demand& demand, const Supply& supply);

/// Pieces of at most `size` slices that cover what `done` leaves of `all`.
std::vector<Range> missing_pieces(Range all, std::vector<Range> done, Index size);

}  // namespace osem
