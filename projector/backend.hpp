// Choosing a back end and planning on it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "projector/projector.hpp"

namespace osem {

enum class Backend { automatic, cuda, cpu, reference };

/// The kernels that a plan uses. Only tests and benchmarks ask for one: the plan picks the fastest by itself.
enum class KernelPath {
  automatic,
  banded,    ///< float32 sums over each LSF row's non-zero band. Right for all tables.
  tensor,    ///< Tensor cores on two-term bfloat16 splits. CUDA from sm_80 up.
  low_rank,  ///< Wide rows as combinations of a few of them.
};

struct ProjectorOptions {
  Backend backend = Backend::automatic;
  /// The whole job's slice count. Kernels are chosen from it, never from a batch's, so batching changes no bit.
  Index slices = 1;
  /// Iterations times subsets, or 1 for plain projection. Rounding errors add up over the updates, so only a run that
  /// is known to be short gets the fastest kernels.
  std::optional<Index> updates{};
  int threads = 0;  ///< 0 for every core that the process may use.
  int device = 0;
  KernelPath path =
      KernelPath::automatic;  ///< A path that does not suit the tables or the hardware gives way to `banded`.
  /// Attenuation for all views is kept if it fits in this, and otherwise computed at each use, with the same bits.
  /// By default a quarter of the host's memory, or half of what is free on the GPU.
  std::optional<Index> attenuation_cache_bytes{};
};

/// Why this GPU cannot be used, or nothing if it can. The first call creates the CUDA context, which takes
/// tenths of a second, so a program can make it on another thread while it reads its files.
std::optional<std::string> why_no_cuda(int device = 0);

/// cuda or cpu, for `automatic` or `cuda` and that answer. Throws InputError if cuda is asked for and cannot be used.
Backend choose_backend(Backend asked, const std::optional<std::string>& why_not_cuda);

/// How many GPUs the driver shows; 0 without a driver.
int cuda_device_count();

/// Jobs for which this is equal get the same kernels, and so can share a plan.
constexpr Index planning_slices(Index slices) {
  constexpr Index few = 4;
  constexpr Index some = 64;
  constexpr Index many = 128;
  return slices <= few ? slices : slices <= some ? some : many;
}

/// Whether this build has the CUDA back end.
bool built_with_cuda();

/// `automatic` is cuda if the GPU can be used, else cpu. Throws InputError if cuda is asked for and cannot be used.
std::unique_ptr<Projector> make_projector(const Tables& tables, const Subsets& subsets,
                                          const ProjectorOptions& options);

/// For an operator that needs no tables. Of the options it takes the back end, the threads and the device.
std::shared_ptr<Workspace> make_workspace(const ProjectorOptions& options);

}  // namespace osem
