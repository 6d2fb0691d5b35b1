// A job on an engine: planned, fitted to the memory, and solved one time slot at a time.
#pragma once

#include <future>

#include "recon/run/piece_solving.hpp"
#include "recon/run/ranks.hpp"
#include "recon/run/reconstruct.hpp"

namespace osem {

/// With whom a run shares the engine and the work.
struct Company {
  Ranks ranks{};
  bool is_alone = true;     ///< Or else other scans are in progress too, and it keeps to one worker.
  bool holds_image = true;  ///< The finished image will be in memory, even if it is solved in pieces.
  bool holds_scan = false;  ///< The counts are to be read at once, even if they could be solved in pieces.
  Index tasks_at_once = 1;  ///< With more, coupled slices' counts are read while the back end starts and plans.
};

class Run {
 public:
  using Store = std::function<void(const StoredPiece& piece, std::span<const float> values)>;

  /// The engine must outlive it. Throws, saying how much is needed, if the job does not fit in memory.
  Run(Job job, ResultOptions options, Engine& engine, const Company& company = {});
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() = default;

  [[nodiscard]] const Job& job() const { return job_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }
  /// With the warnings so far.
  [[nodiscard]] Attributes settings(Index time_slot) const;

  /// Of the callbacks it takes all but the listener, which the job's checks have.
  [[nodiscard]] Result solve(Index time_slot, const Callbacks& callbacks) const;

  // The steps of that, for a caller that keeps the pieces elsewhere or times them.

  /// Whether the stack is solved in pieces: on every worker, device and rank, and from where a killed run ended.
  [[nodiscard]] bool is_in_pieces() const;
  /// On the first rank. `earlier` need not be solved, and `store` gets each other piece, calibrated. Both count slices
  /// from the job's first.
  void solve_pieces(Index time_slot, const std::vector<StoredPiece>& earlier, const Store& store,
                    const Advance& advance) const;
  /// On every other rank, meanwhile, for all the time slots.
  void help() const;
  /// From the calibrated image of the kept slices.
  [[nodiscard]] Result finish(Index time_slot, Image image) const;
  /// Adds the spread over bootstrap replicates of so many iterations, each finished as the image was.
  void add_uncertainty(Result& result, Index time_slot, std::span<const Scan> scans, Index iterations,
                       const Advance& advance) const;

 private:
  [[nodiscard]] Result solve_whole(Index time_slot, const Callbacks& callbacks) const;
  [[nodiscard]] Evidence evidence(std::vector<Scan> scans, const Solved& solved) const;
  void share_pieces(Index time_slot, const std::vector<Range>& first_ranks, const std::function<void(Parcel)>& collect,
                    const Advance& advance) const;

  Job job_;
  ResultOptions options_;
  Engine* engine_;
  Ranks ranks_;
  mutable std::future<std::vector<Scan>> read_ahead_;  ///< The first time slot's, until they are taken.
  Schedule schedule_;
  std::shared_ptr<void> room_;
};

}  // namespace osem
