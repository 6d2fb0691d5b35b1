// The hardware that a run may use: its GPUs or its cores, its memory, and the plans and workspaces that it keeps from
// one scan to the next. Any thread may call it.
#pragma once

#include <atomic>
#include <deque>

#include "recon/run/memory.hpp"
#include "recon/run/pieces.hpp"
#include "recon/run/planner.hpp"
#include "recon/run/ranks.hpp"
#include "data/support/recent.hpp"

namespace osem {

/// All that decides a plan. The counts are the whole job's.
struct PlanRequest {
  Tables tables;
  Subsets subsets;
  Index slices = 1;
  Index iterations = 1;
  bool keeps_attenuation = true;  ///< Or else it is computed at each use.
};

/// How one job is to be run.
struct Schedule {
  PlanRequest request;
  Demand demand;
  PieceSizes sizes;
  Attributes settings;  ///< To record in an output.
};

/// A device, for one thread at a time.
struct Solver {
  const Projector& projector;
  Reconstructor& reconstructor;
  Index batch_slices;  ///< For OsemOptions.
};

class Engine {
 public:
  /// Make it before reading files: it creates the CUDA contexts meanwhile.
  explicit Engine(const BackendOptions& options, const RankPlace& place = {},
                  const MakeProjector& make = make_projector);

  /// Waits for the contexts. Throws InputError if the back end that was asked for cannot be used.
  [[nodiscard]] Backend backend() const;
  /// How many pieces or scans at a time keep the devices busy.
  [[nodiscard]] Index lanes() const;
  [[nodiscard]] Index plans_made() const { return plans_made_; }
  /// The most that one plan and its workspaces have held.
  [[nodiscard]] Index peak_device_bytes() const { return peak_device_bytes_; }
  void log_peak_memory() const;

  /// Plans, and fits the pieces for this many lanes and ranks to the memory. Throws, saying how much memory is needed,
  /// if slices that cannot be taken apart do not fit.
  [[nodiscard]] Schedule schedule(PlanRequest request, const Demand& demand, Index lanes, Index ranks);
  /// Waits until the host has room for a schedule's data, and keeps it while the result lives.
  [[nodiscard]] std::shared_ptr<void> reserve(const Schedule& schedule);
  /// Waits for a device, and runs `work` on it. If memory runs out, `work` is run again with smaller batches.
  void solve(const Schedule& schedule, const std::function<void(const Solver&)>& work);

 private:
  struct Plan {
    PlanRequest request;
    std::shared_ptr<const Projector> projector;
  };

  struct Device {
    Device(const BackendOptions& options, const MakeProjector& make) : planner(options, make) {}
    void drop_workspace();

    Planner planner;
    Recent<Plan> plans;
    bool busy = false;
    // These belong to the thread that has made it busy.
    std::shared_ptr<const Projector> projector;
    std::optional<Reconstructor> reconstructor;
    std::optional<Index> most_batch_slices;  ///< What is left of a batch after running out of memory with this plan.
  };

  std::shared_ptr<const Projector> plan(Device& device, const PlanRequest& request);
  std::shared_ptr<Device> take_device();

  std::optional<Index> given_limit_;
  Index host_limit_;
  MemoryGate gate_;
  std::deque<Device> devices_;
  std::atomic<Index> plans_made_ = 0;
  std::atomic<Index> peak_device_bytes_ = 0;
  std::mutex mutex_;
  std::condition_variable freed_;
};

/// The GPUs, of `count` on its host, that a rank uses.
std::vector<Index> choose_devices(const BackendOptions& options, const RankPlace& place, Index count);

}  // namespace osem
