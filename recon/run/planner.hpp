// Starting the back end that the user asked for, and planning on it.
#pragma once

#include <functional>
#include <future>
#include <memory>

#include "recon/model/recon_options.hpp"

namespace osem {

using MakeProjector = std::function<std::unique_ptr<Projector>(const Tables&, const Subsets&, const ProjectorOptions&)>;

class Planner {
 public:
  /// Make it before reading files: it creates the CUDA context on another thread meanwhile.
  explicit Planner(const BackendOptions& options, Listener listener = {}, MakeProjector make = make_projector);

  /// The counts are the whole job's. The first call waits for the context, and says which back end it is.
  std::unique_ptr<Projector> plan(const Tables& tables, const Subsets& subsets, Index slices, Index iterations,
                                  std::optional<Index> attenuation_cache_bytes = {});
  /// A plan with each view in it once, for plain projection.
  std::unique_ptr<Projector> plan_all_views(const Tables& tables, Index slices);

  /// What `automatic` came to. Throws InputError if the back end that was asked for cannot be used.
  [[nodiscard]] Backend backend() const;
  /// To record in an output.
  [[nodiscard]] Attributes settings(const Projector& projector) const;

 private:
  BackendOptions options_;
  MakeProjector make_;
  std::shared_future<std::optional<std::string>> why_no_cuda_;
  Listener listener_;  ///< Until it has been told which back end it is.
};

}  // namespace osem
