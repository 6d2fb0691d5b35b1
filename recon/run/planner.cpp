#include "recon/run/planner.hpp"

#include "data/support/parallel.hpp"
#include "recon/model/setting_words.hpp"

namespace osem {

Planner::Planner(const BackendOptions& options, Listener listener, MakeProjector make)
    : options_(options), make_(std::move(make)), listener_(std::move(listener)) {
  if (options.device.all) {
    throw InputError("{device} all is for recon and batch, which can share out their work: give one GPU's index");
  }
  if (options.backend == Backend::automatic || options.backend == Backend::cuda) {
    why_no_cuda_ = std::async(std::launch::async, why_no_cuda, static_cast<int>(options.device.index.value_or(0)));
  }
  if (options.threads) {
    // Building tables and adding up counts run on threads too.
    set_thread_count(static_cast<int>(*options.threads));
  }
}

Backend Planner::backend() const {
  return why_no_cuda_.valid() ? choose_backend(options_.backend, why_no_cuda_.get()) : options_.backend;
}

std::unique_ptr<Projector> Planner::plan(const Tables& tables, const Subsets& subsets, Index slices, Index iterations,
                                         std::optional<Index> attenuation_cache_bytes) {
  std::unique_ptr<Projector> projector = make_(tables, subsets,
                                               {.backend = backend(),
                                                .slices = slices,
                                                .updates = iterations * subsets.count(),
                                                .threads = static_cast<int>(options_.threads.value_or(0)),
                                                .device = static_cast<int>(options_.device.index.value_or(0)),
                                                .attenuation_cache_bytes = attenuation_cache_bytes});
  if (const Listener listener = std::exchange(listener_, {})) {
    const std::optional<std::string> reason = why_no_cuda_.valid() ? why_no_cuda_.get() : std::nullopt;
    listener(Level::info, text("back end: ", projector->description(), reason ? ", because " + *reason : ""));
  }
  return projector;
}

std::unique_ptr<Projector> Planner::plan_all_views(const Tables& tables, Index slices) {
  return plan(tables, Subsets::choose(tables.shape().views, std::nullopt, std::nullopt), slices, 1);
}

Attributes Planner::settings(const Projector& projector) const {
  return {{"backend", to_word(backend())}, {"backend_description", projector.description()}};
}

}  // namespace osem
