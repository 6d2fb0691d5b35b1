#include "tools/solving/fits.hpp"

#include "data/physics/energy_windows.hpp"
#include "projector/projection.hpp"

namespace osem {
namespace {

std::string fit_name(const Peak& peak, BedNumber bed) {
  const EnergyWindow& window = peak.source.acquisition().windows[peak.source.window()];
  const std::string energies =
      window.ranges.empty() ? text("window ", peak.source.window() + 1) : describe_energies(window);
  return bed.beds > 1 ? text("bed ", bed.index + 1, ", ", energies) : energies;
}

}  // namespace

std::vector<Fit> fit_peaks(Engine& engine, const Schedule& schedule, const Job& job, Index time_slot, const Scan& scan,
                           const Solved& solved, BedNumber bed) {
  Buffer<float> projected;
  engine.solve(schedule, [&](const Solver& solver) {
    solver.reconstructor = Reconstructor(solver.projector);  // Projection has a workspace of its own.
    projected =
        forward_project(solver.projector, solved.image, scan.spans().slice_normalization, scan.spans().attenuation.map);
  });
  const Index peaks = std::ssize(job.peaks);
  std::vector<Fit> fits;
  for (Index index = 0; index < peaks; ++index) {
    const Peak& peak = job.peaks[index];
    const Index sinogram = peak.source.header.shape.views * peak.source.header.shape.bins;
    Buffer<float> own(job.slices.size() * sinogram);
    for (Index slice = 0; slice < job.slices.size(); ++slice) {
      std::copy_n(&projected[(slice * peaks + index) * sinogram], sinogram, &own[slice * sinogram]);
    }
    const auto compare = [&](const Scan& counts) {
      return compare_counts(fit_name(peak, bed), counts, own, peak.system.stored.tables.normalization(),
                            job.slices.begin, bed.beds * peaks);
    };
    fits.push_back(peaks == 1 ? compare(scan) : compare(load_scan(peak, time_slot, job.slices)));
  }
  fits.front().log_likelihoods = solved.findings.log_likelihoods;
  return fits;
}

}  // namespace osem
