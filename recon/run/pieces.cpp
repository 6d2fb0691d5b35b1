#include "recon/run/pieces.hpp"

#include <algorithm>

namespace osem {
namespace {

/// A thread's stack and heap, and the caches of the file that it reads.
constexpr Index worker_bytes = Index{4} << 20;

PieceSizes try_batch(const TableModel& model, std::span<const Index> rows, const Demand& demand, const Supply& supply,
                     Index batch, Index workers) {
  const Index piece = demand.division == Division::pieces ? batch : demand.slices;
  const Index pieces = divide_up(demand.slices, piece);
  const std::vector<Index> batches(rows.size(), batch);
  const Footprint workspace =
      workspace_bytes(model, batch == demand.slices ? rows : std::span<const Index>(batches), demand.parts);
  const Index host_workspaces = workspace.host * std::min({supply.devices, pieces, workers});
  // The first rank also holds a piece that has come from another.
  const Index held = std::min(pieces, workers + (supply.ranks > 1 ? 1 : 0));
  const Index data_bytes =
      demand.fixed_bytes + held * piece * demand.bytes_per_slice + (std::min(workers, pieces) - 1) * worker_bytes;
  const Index host = data_bytes + host_workspaces;
  return {.piece = piece,
          .batch = batch,
          .workers = workers,
          .data_bytes = data_bytes,
          .workspace_bytes = host_workspaces,
          .needed_bytes = std::max(host, workspace.device),
          .fits = host <= supply.host_bytes && workspace.device <= supply.device_bytes.value_or(workspace.device)};
}

}  // namespace

PieceSizes fit_pieces(const TableModel& model, std::span<const Index> rows, const Demand& demand,
                      const Supply& supply) {
  if (demand.division == Division::none) {
    return try_batch(model, rows, demand, supply, demand.slices, 1);
  }
  const Index sharers = demand.division == Division::pieces ? supply.devices * supply.ranks : 1;
  const Index share = divide_up(demand.slices, sharers);
  // Every back end pads a batch to a multiple of this, or of a divisor of it.
  constexpr Index step = 16;
  const Index best = std::min(share, model.parts().front().projector->batch_slices(share));
  for (Index batch = best; batch >= 1; batch = batch > step ? (batch - 1) / step * step : batch - 1) {
    if (const PieceSizes sizes = try_batch(model, rows, demand, supply, batch, supply.workers); sizes.fits) {
      return sizes;
    }
    // Below one step, a full batch is worth more than reading ahead.
    if (const PieceSizes sizes = try_batch(model, rows, demand, supply, batch, 1); sizes.fits && batch <= step) {
      return sizes;
    }
  }
  // The smallest workspace is past the limit, whatever it holds.
  const Index room = (supply.host_bytes - demand.fixed_bytes) / demand.bytes_per_slice;
  const bool in_pieces = demand.division == Division::pieces;
  return try_batch(model, rows, demand, supply, in_pieces ? std::clamp<Index>(room, 1, std::min(step, best)) : 1, 1);
}

std::vector<Range> missing_pieces(Range all, std::vector<Range> done, Index size) {
  std::ranges::sort(done, {}, &Range::begin);
  done.push_back({all.end, all.end});
  std::vector<Range> pieces;
  Index begin = all.begin;
  for (const Range& next : done) {
    for (; begin < next.begin; begin += size) {
      pieces.push_back({begin, std::min(begin + size, next.begin)});
    }
    begin = next.end;
  }
  return pieces;
}

}  // namespace osem
