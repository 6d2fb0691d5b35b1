#include "recon/model/region_input.hpp"

#include <algorithm>
#include <cmath>

namespace osem {
namespace {

std::string with_share(Index label, double part, double whole) {
  const double percent = 100 * part / whole;
  return percent < 1 ? text(label, " (under 1 %)") : text(label, " (", std::lround(percent), " %)");
}

std::vector<Finding> check_losses(std::span<const LabelShares> regions, const ImageShape& shape,
                                  std::span<const Range> measured) {
  std::vector<std::string> outside;
  std::vector<std::string> cut_off;
  std::vector<std::string> unmeasured;
  for (const LabelShares& region : regions) {
    double in_the_dark = 0;
    for (const VoxelShare& own : region.voxels) {
      const Index z = own.voxel / (shape.ny * shape.nx);
      in_the_dark +=
          std::ranges::none_of(measured, [&](Range run) { return z >= run.begin && z < run.end; }) ? own.share : 0;
    }
    if (region.voxels.empty()) {
      outside.push_back(text(region.label));
    } else if (region.outside > 0) {
      cut_off.push_back(with_share(region.label, region.outside, region.outside + region.inside()));
    }
    if (in_the_dark > 0) {
      unmeasured.push_back(with_share(region.label, in_the_dark, region.inside()));
    }
  }
  std::vector<Finding> findings;
  const auto add = [&](const char* trouble, const std::vector<std::string>& labels) {
    constexpr std::size_t most_named = 8;
    std::string list;
    for (std::size_t index = 0; index < std::min(labels.size(), most_named); ++index) {
      list += (index > 0 ? ", " : "") + labels[index];
    }
    if (!labels.empty()) {
      findings.push_back(doubt(Check::regions, trouble, ": ", list,
                               labels.size() > most_named ? text(" and ", labels.size() - most_named, " more") : ""));
    }
  };
  add("labels that lie outside the image are left out", outside);
  add("labels are cut off by the image's edge, so their volumes and totals are too low", cut_off);
  add("labels reach slices that no active detector row faces, so their values are not to be trusted", unmeasured);
  return findings;
}

std::optional<double> voxel_ml(const VoxelSpacing& spacing) {
  constexpr double cubic_mm_per_ml = 1000;
  if (!spacing.voxel_size_mm || !spacing.slice_size_mm) {
    return std::nullopt;
  }
  return *spacing.voxel_size_mm * *spacing.voxel_size_mm * *spacing.slice_size_mm / cubic_mm_per_ml;
}

}  // namespace

Regions load_regions(const VolumeInput& input, const PatientGrid& grid, Range slices, std::span<const Range> measured,
                     const Measurement& scan) {
  const FilePath file = input.name;
  Volume volume = scan.read_volume(input);
  about_file(file, [&] { round_labels(volume.image); });
  compare_studies(file, volume.exam, scan.file, scan.acquisition().exam, scan.checks);
  const Placements placements = place(file, volume, grid, slices, scan.checks);
  const ImageShape shape = grid.cut(slices).shape;
  std::vector<LabelShares> shares =
      about_file(file, [&] { return share_labels(volume.image, placements.volume, shape, placements.slices); });
  if (std::ranges::all_of(shares, [](const LabelShares& region) { return region.voxels.empty(); })) {
    throw InputError(file.string(),
                     ": no voxel of the image falls within a label: check that they are of one study and bed position");
  }
  scan.checks.report(file.string(), check_losses(shares, shape, measured));
  return {shape, std::move(shares), voxel_ml(grid.spacing)};
}

}  // namespace osem
