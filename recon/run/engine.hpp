// The hardware that a run may use: its GPUs or its cores, its memory, and the plans and workspaces that it keeps from
// one scan to the next. Any thread may call it.
#pragma once

#include <atomic>
#include <deque>

#include "data/support/recent.hpp"
#include "recon/model/scanner.hpp"
#include "recon/run/memory.hpp"
#include "recon/run/pieces.hpp"
#include "recon/run/planner.hpp"
#include "recon/run/ranks.hpp"

namespace osem {

/// All that decides a plan, and where its operator is to look. The counts are the whole job's.
struct PlanRequest {
  Tables tables;
  Subsets subsets;
  Index slices = 1;
  Index iterations = 1;
  std::optional<Cut> cut{};
};

/// How one job is to be run.
struct Schedule {
  std::vector<PlanRequest> requests;
  bool keeps_attenuation;  ///< Or else it is computed at each use.
  Demand demand;
  PieceSizes sizes;
  Attributes settings;  ///< To record in an output.
};

class Engine {
 public:
  /// Make it before reading files: it creates the CUDA contexts meanwhile.
  explicit Engine(const BackendOptions& options, const Listener& listener = {}, const RankPlace& place = {},
                  const MakeProjector& make = make_projector);

  /// Waits for the contexts. Throws InputError if the back end that was asked for cannot be used.
  [[nodiscard]] Backend backend() const;
  /// How many pieces at a time keep the devices busy.
  [[nodiscard]] Index workers() const;
  /// The same for whole scans, each of which is also checked, summed and flushed to the disk.
  [[nodiscard]] Index scan_workers() const;
  /// How much may lie idle in `SpareBuffers`.
  [[nodiscard]] Index spare_bytes() const;
  /// How long the devices have been held for solving, in all.
  [[nodiscard]] double busy_ms() const { return busy_ms_; }
  [[nodiscard]] Index plans_made() const { return plans_made_; }
  /// The most that one job's plans and their workspaces have held.
  [[nodiscard]] Index peak_device_bytes() const { return peak_device_bytes_; }
  [[nodiscard]] Index host_limit() const { return host_limit_; }
  [[nodiscard]] TableCache& tables() { return tables_; }

  /// Plans, and fits the pieces for this many workers and ranks to the memory. Throws, saying how much memory is
  /// needed, if slices that cannot be taken apart do not fit.
  [[nodiscard]] Schedule schedule(std::vector<PlanRequest> requests, const Demand& demand, Index workers, Index ranks);
  /// Waits until the host has room for a schedule's data, and keeps it while the result lives.
  [[nodiscard]] std::shared_ptr<void> reserve(const Schedule& schedule);
  /// Waits for a device, and runs `work` on it. If memory runs out, `work` is run again with smaller batches.
  void solve(const Schedule& schedule, const std::function<void(TableModel& model, Index batch_slices)>& work);

 private:
  struct Plan {
    PlanRequest request;
    std::optional<Index> attenuation_bytes;
    std::shared_ptr<const Projector> projector;
  };

  /// A job's plans, and the model that is made of them.
  struct Planned {
    std::vector<std::shared_ptr<const Projector>> projectors;
    TableModel model;
  };

  struct Device {
    Device(const BackendOptions& options, const Listener& listener, const MakeProjector& make)
        : planner(options, listener, make) {}

    Planner planner;
    Recent<Plan> plans;
    bool busy = false;
    // These belong to the thread that has made it busy.
    std::unique_ptr<Planned> planned;
    std::optional<Index> most_batch_slices;  ///< What is left of a batch after running out of memory with these plans.
  };

  std::unique_ptr<Planned> plan(Device& device, std::span<const PlanRequest> requests, bool keeps_attenuation);
  std::shared_ptr<Device> take_device();
  [[nodiscard]] Index workers_up_to(Index most) const;

  Listener listener_;
  TableCache tables_;
  std::optional<Index> given_limit_;
  Index host_limit_;
  MemoryGate gate_;
  std::deque<Device> devices_;
  std::atomic<Index> plans_made_ = 0;
  std::atomic<Index> peak_device_bytes_ = 0;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::atomic<double> busy_ms_ = 0;
};

/// The GPUs, of `count` on its host, that a rank uses.
std::vector<Index> choose_devices(const BackendOptions& options, const RankPlace& place, Index count);

}  // namespace osem
