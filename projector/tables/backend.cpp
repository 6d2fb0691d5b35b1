#include "projector/backend.hpp"
#include "data/support/limits.hpp"
#include "data/support/parallel.hpp"
#include "data/support/validity.hpp"
#include "projector/host/host_workspace.hpp"
#include "projector/tables/cpu/cpu_projector.hpp"
#include "projector/tables/cuda/cuda_projector.hpp"
#include "projector/tables/reference/reference_projector.hpp"

namespace osem {
namespace {

bool is_on_cuda(const ProjectorOptions& options) {
  return options.backend != Backend::cpu &&
         choose_backend(options.backend, why_no_cuda(options.device)) == Backend::cuda;
}

}  // namespace

Backend choose_backend(Backend asked, const std::optional<std::string>& why_not_cuda) {
  if (why_not_cuda && asked == Backend::cuda) {
    throw InputError("{backend} cuda cannot be used: ", *why_not_cuda, "; use {backend} cpu");
  }
  return why_not_cuda ? Backend::cpu : Backend::cuda;
}

std::unique_ptr<Projector> make_projector(const Tables& tables, const Subsets& subsets,
                                          const ProjectorOptions& options) {
  constexpr int most_threads = 4096;
  if (subsets.views() != tables.shape().views) {
    throw InputError("the subsets are of ", subsets.views(), " views but the tables have ", tables.shape().views);
  }
  check_count("slices", options.slices, limits::slices);
  if (options.threads != 0) {
    check_count("threads", options.threads, most_threads);
  }

  const ThreadLimit limit(options.threads);
  if (options.backend == Backend::reference) {
    return make_reference_projector(tables, subsets);
  }
  return is_on_cuda(options) ? make_cuda_projector(tables, subsets, options)
                             : make_cpu_projector(tables, subsets, options);
}

std::shared_ptr<Workspace> make_workspace(const ProjectorOptions& options) {
  if (options.backend == Backend::reference) {
    return make_reference_workspace();
  }
  return is_on_cuda(options)
             ? make_cuda_workspace(options.device)
             : make_cpu_workspace(options.threads > 0 ? options.threads : static_cast<int>(thread_count()));
}

}  // namespace osem
