#include "projector/tables/cpu/cpu_plan.hpp"

#include <unistd.h>

#include <array>

#include "data/support/error.hpp"

namespace osem::cpu {
namespace {

/// Up to this many slices, one pass for each with its taps in the lanes beats one pass with mostly empty vectors.
constexpr Index few_slices = 3;

/// More regions would occupy more threads, but give each view more parts to add up. A histogram is too large for parts.
constexpr Index regions_across = 4;

/// The voxels that touch one group of bins should stay in the L1 cache until the next group has read them too, and be
/// enough to repay starting a loop.
Index tile_voxels(const BandedMatrix& matrix, const TileKernels& kernels) {
  constexpr Index narrow_chunk = 32;
  const TableShape& shape = matrix.tables.shape();
  if (matrix.bins_per_shift > 1) {
    return Index{1} << Entry::place_bits;  // A histogram's bands do not overlap, and it needs long runs.
  }
  if (matrix.taps > 4 * padding || shape.axial_taps > 0) {
    return 64;
  }
  const bool has_fine_bins = 2 * shape.bins > 3 * shape.nx;
  return has_fine_bins && kernels.max_width <= narrow_chunk ? 256 : 128;
}

}  // namespace

CpuPlan::CpuPlan(const Factors& factors, const Subsets& planned_subsets, const ProjectorOptions& options)
    : tables(factors.first.tables),
      subsets(planned_subsets),
      attenuation_cache_bytes(
          options.attenuation_cache_bytes.value_or(sysconf(_SC_PHYS_PAGES) / 4 * sysconf(_SC_PAGESIZE))),
      kernels(best_kernels()),
      tile_kernels(options.slices <= few_slices ? kernels.taps_in_lanes : kernels.slices_in_lanes),
      first(factors.first, subsets.order(), tile_voxels(factors.first, tile_kernels), tile_kernels.group_bins),
      regions(first, std::ssize(subsets.order()), tables.shape().nx, factors.basis ? 1 : regions_across) {
  if (factors.basis) {
    basis.emplace(*factors.basis, std::array{0}, tile_voxels(*factors.basis, tile_kernels), tile_kernels.group_bins);
  }
}

std::string CpuPlan::description() const {
  return text(kernels.instruction_set, ", ", basis ? text("low rank ", first.taps()) : "banded");
}

}  // namespace osem::cpu
