#include "data/regions.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "data/support/error.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

constexpr std::array quantities{&RegionValues::total, &RegionValues::mean, &RegionValues::maximum};

/// The voxels that a region covers at least half as well as any: those of its maximum and its outline.
float core_share(const LabelShares& region) {
  return std::ranges::max(region.voxels, {}, &VoxelShare::share).share / 2;
}

}  // namespace

void RegionSpread::add(std::span<const RegionValues> values) {
  std::vector<float> flat;
  for (const RegionValues& region : values) {
    for (const auto quantity : quantities) {
      flat.push_back(static_cast<float>(region.*quantity));
    }
  }
  if (count() == 0) {
    moments_ = RunningMoments(std::ssize(flat));
  }
  moments_.add(flat);
}

std::vector<RegionValues> RegionSpread::deviations() const {
  const Buffer<float> flat = count() < 2 ? Buffer<float>() : moments_.standard_deviations();
  std::vector<RegionValues> result(flat.size() / quantities.size());
  for (std::size_t index = 0; index < flat.size(); ++index) {
    result[index / quantities.size()].*quantities[index % quantities.size()] = flat[index];
  }
  return result;
}

Regions::Regions(const ImageShape& shape, std::vector<LabelShares> shares, std::optional<double> voxel_ml)
    : labels_(shape, 0.0F), voxel_ml_(voxel_ml), regions_(std::move(shares)) {
  std::erase_if(regions_, [](const LabelShares& region) { return region.voxels.empty(); });
  std::vector<float> best(shape.size());
  for (const LabelShares& region : regions_) {
    const float least = core_share(region);
    for (const auto& [voxel, share] : region.voxels) {
      if (share >= least && share > best[voxel]) {
        best[voxel] = share;
        labels_.values()[voxel] = static_cast<float>(region.label);
      }
    }
  }
}

std::vector<RegionValues> Regions::measure(const Image& image, Units units) const {
  if (image.shape() != labels_.shape()) {
    throw InputError("the image and its labels differ in shape: bring the labels onto the image's grid");
  }
  if (units == Units::becquerel_per_ml && !voxel_ml_) {
    throw InputError("a region's activity needs the voxel's volume: give {voxel_size} and {slice_size}");
  }
  const double total_per_sum = units == Units::becquerel_per_ml ? voxel_ml_.value_or(1) : 1;
  std::vector<RegionValues> result(regions_.size());
  parallel_for(std::ssize(regions_), [&](Index index) {
    const LabelShares& region = regions_[index];
    const float least = core_share(region);
    double sum = 0;
    float maximum = std::numeric_limits<float>::lowest();
    for (const auto& [voxel, share] : region.voxels) {
      const float value = image.values()[voxel];
      sum += static_cast<double>(share) * value;
      maximum = share >= least ? std::max(maximum, value) : maximum;
    }
    result[index] = {sum * total_per_sum, sum / region.inside(), maximum};
  });
  return result;
}

RegionTable Regions::table(const Image& image, Units units, const RegionSpread& spread) const {
  const std::vector<RegionValues> values = measure(image, units);
  const std::vector<RegionValues> deviations = spread.deviations();
  RegionTable result{.units = units, .replicates = spread.count()};
  for (Index index = 0; index < std::ssize(regions_); ++index) {
    const double voxels = regions_[index].inside();
    const auto volume_ml = voxel_ml_ ? std::optional(*voxel_ml_ * voxels) : std::nullopt;
    result.rows.push_back({regions_[index].label, voxels, volume_ml, values[index],
                           deviations.empty() ? std::nullopt : std::optional(deviations.at(index))});
  }
  return result;
}

}  // namespace osem
