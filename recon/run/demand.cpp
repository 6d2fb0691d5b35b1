#include "recon/run/demand.hpp"

#include <algorithm>

namespace osem {
namespace {

constexpr Index count_if(bool condition, Index count = 1) { return condition ? count : 0; }

ScanParts parts_of(const Job& job, const ResultOptions& options) {
  ScanParts parts{.projects = options.likelihoods || options.evidence,
                  .penalty = is_penalised(job.algorithm),
                  .search = job.algorithm.algorithm == Algorithm::map,
                  .bootstrap = options.replicates.has_value()};
  for (const Peak& peak : job.peaks) {
    parts.additive |= peak.scan.header.has_additive || peak.scatter.given();
    parts.factors.slice_normalization |= peak.scan.header.has_slice_normalization || peak.corrections.normalises();
    parts.factors.attenuation |= peak.corrections.attenuates_voxels();
    parts.scatter_windows = std::max(parts.scatter_windows, count_if(parts.bootstrap, peak.scatter.measured_terms()));
    parts.window_margin = std::max(parts.window_margin, count_if(parts.scatter_windows > 0, peak.scatter.margin()));
  }
  return parts;
}

Division division_of(const Job& job, const ResultOptions& options, bool holds_scan) {
  if (job.couples_slices() || options.save_every) {
    return Division::none;
  }
  return holds_scan || options.replicates || options.evidence ? Division::batches : Division::pieces;
}

}  // namespace

std::vector<PlanRequest> plan_requests(const Job& job) {
  std::vector<PlanRequest> requests;
  for (const Peak& peak : job.peaks) {
    requests.push_back({peak.tables(), peak.subsets, peak.rows(job.slices).size(), job.algorithm.iterations, peak.cut});
  }
  return requests;
}

Demand demand_of(const Job& job, const ResultOptions& options, const Company& company) {
  const ScanParts parts = parts_of(job, options);
  const Division division = division_of(job, options, company.holds_scan);
  const Index image_bytes = job.grid.shape.ny * job.grid.shape.nx * Index{sizeof(float)};
  const Index slices = job.slices.size();

  Index scan_bytes = 0;
  Index reading_bytes = 0;
  Index map_bytes = 0;
  for (const Peak& peak : job.peaks) {
    const Index rows = peak.rows(job.slices).size();
    const Index array = rows * peak.scan.header.shape.views * peak.scan.header.shape.bins * Index{sizeof(float)};
    const Index arrays = 1 + count_if(parts.additive) + count_if(parts.factors.slice_normalization) +
                         count_if(parts.scatter_windows > 0, parts.scatter_windows + 1) + count_if(options.evidence);
    const Index map = count_if(peak.corrections.mu_per_cm.has_value(), rows * image_bytes);
    scan_bytes += arrays * array + map;
    map_bytes += map;
    // While a scan is read, it takes one to three arrays more.
    reading_bytes = std::max(
        reading_bytes, array * (count_if(peak.scatter.given() || peak.corrections.lines, 2) +
                                count_if(peak.scan.header.has_slice_normalization && peak.corrections.normalises())));
  }
  const Index inputs = count_if(job.initial.has_value()) + count_if(job.mask.has_value());
  // The solver's image and a finished one; and for a bootstrap, a replicate and two sums in double.
  const Index images = 2 + inputs + count_if(parts.bootstrap, 7) + count_if(job.mask || job.couples_slices());
  const Index resident =
      inputs + count_if(job.regions.has_value()) + count_if(company.holds_image && division == Division::pieces, 2);
  return {.slices = slices,
          .division = division,
          .parts = parts,
          .bytes_per_slice = divide_up(scan_bytes + reading_bytes, slices) + images * image_bytes,
          .fixed_bytes = map_bytes + resident * image_bytes * slices};
}

}  // namespace osem
