#include "recon/run/demand.hpp"

namespace osem {
namespace {

constexpr Index count_if(bool condition, Index count = 1) { return condition ? count : 0; }

ScanParts parts_of(const Job& job, const ReconOptions& options) {
  ScanParts parts{.mu_layers = std::ssize(job.peaks),
                  .penalty = is_penalised(job.algorithm),
                  .bootstrap = options.results.replicates.has_value()};
  for (const Peak& peak : job.peaks) {
    parts.additive = parts.additive || peak.source.header.has_additive || peak.scatter.given();
    parts.slice_normalization =
        parts.slice_normalization || peak.source.header.has_slice_normalization || peak.corrections.normalises();
    parts.attenuation = parts.attenuation || peak.corrections.attenuates_voxels();
    parts.scatter_windows = std::max(parts.scatter_windows, count_if(parts.bootstrap, peak.scatter.measured_terms()));
    parts.window_margin = std::max(parts.window_margin, count_if(parts.scatter_windows > 0, peak.scatter.margin()));
  }
  return parts;
}

Division division_of(const Job& job, const ReconOptions& options) {
  if (job.couples_slices() || options.output.save_every) {
    return Division::none;
  }
  const bool holds_all = options.scans.size() > 1 || options.results.replicates || options.output.report ||
                         (options.results.filter_fwhm_mm && options.job.slices);
  return holds_all ? Division::batches : Division::pieces;
}

}  // namespace

PlanRequest plan_request(const Job& job) {
  return {job.tables, job.subsets, job.slices.size(), job.algorithm.iterations};
}

Demand demand_of(const Job& job, const ReconOptions& options, bool whole_image) {
  const TableShape& shape = job.tables.shape();
  const Index scan_bytes = shape.views * shape.bins * Index{sizeof(float)};
  const Index image_bytes = shape.voxels() * Index{sizeof(float)};
  const ScanParts parts = parts_of(job, options);
  const Division division = division_of(job, options);
  const Corrections& corrections = job.peaks.front().corrections;
  const Index peaks = std::ssize(job.peaks);
  const Index beds = std::ssize(options.scans);

  // The arrays of a scan; and while it is read, one or two more, or each peak's before they are joined.
  const Index arrays = 1 + count_if(parts.additive) + count_if(parts.slice_normalization);
  const Index reading = count_if(job.peaks.front().scatter.given() || corrections.lines, 2) +
                        count_if(peaks > 1, arrays) +
                        count_if(job.source().header.has_slice_normalization && corrections.normalises());
  const Index scans = beds * (arrays + count_if(parts.bootstrap, 2 * parts.scatter_windows + 2)) + reading +
                      count_if(options.output.report.has_value(), 1 + arrays);
  const Index inputs = count_if(corrections.mu_per_cm.has_value(), peaks) + count_if(job.initial.has_value()) +
                       count_if(job.mask.has_value());
  // The solver's image and a finished one; and for a bootstrap, a replicate and two sums in double.
  const Index images =
      beds * (2 + inputs + count_if(parts.bootstrap, 7)) + count_if(job.mask || job.couples_slices(), 2);
  const Index resident = beds * inputs + count_if(options.results.roi.has_value()) +
                         count_if(whole_image && division == Division::pieces, 2);
  return {.slices = job.slices.size(),
          .division = division,
          .parts = parts,
          .bytes_per_slice = scans * scan_bytes + images * image_bytes,
          .fixed_bytes = resident * image_bytes * job.slices.size()};
}

}  // namespace osem
