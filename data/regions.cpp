#include "data/regions.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <iomanip>
#include <limits>
#include <map>

#include "data/parallel.hpp"
#include "data/validity.hpp"

namespace osem {
namespace {

constexpr std::array quantities{&RegionValues::total, &RegionValues::mean, &RegionValues::maximum};

bool is_label(float value) {
  constexpr float scaling_error = 0.01F;
  return value > -scaling_error && value <= highest_label && std::abs(value - std::rint(value)) < scaling_error;
}

}  // namespace

void round_labels(Image& labels) {
  const std::span<float> values = labels.values();
  if (const auto bad = find_bad<float>(values, [](float value) { return !is_label(value); })) {
    const ImageShape& shape = labels.shape();
    constexpr int digits = 8;
    throw InputError(element_name("/image", *bad, {shape.slices, shape.ny, shape.nx}), " is ",
                     std::setprecision(digits), values[*bad], ", but labels are whole numbers from 0 to ",
                     highest_label, ": give a segmentation, saved without interpolation");
  }
  std::ranges::transform(values, values.begin(), [](float value) { return std::rint(std::abs(value)); });
  if (std::ranges::max(values) == 0) {
    throw InputError("every voxel is 0, the background: number the regions from 1");
  }
}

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

Regions::Regions(Image labels, std::optional<double> voxel_ml) : labels_(std::move(labels)), voxel_ml_(voxel_ml) {
  round_labels(labels_);
  const std::span<const float> values = labels_.values();
  std::map<float, Region> found;
  for (auto start = values.begin(); start != values.end();) {
    const float label = *start;
    const auto end = std::find_if(start, values.end(), [&](float value) { return value != label; });
    if (label > 0) {
      Region& region = found[label];
      region.label = static_cast<Index>(label);
      region.voxels += end - start;
      region.runs.push_back({start - values.begin(), end - values.begin()});
    }
    if (std::ssize(found) > most_labels) {
      throw InputError("has more than ", most_labels, " different labels: give a segmentation, not an image");
    }
    start = end;
  }
  for (auto& entry : found) {
    regions_.push_back(std::move(entry.second));
  }
}

std::vector<RegionValues> Regions::measure(const Image& image, Units units) const {
  if (image.shape() != labels_.shape()) {
    throw InputError("the image and its labels differ in shape: bring the labels onto the image's grid");
  }
  if (units == Units::becquerel_per_ml && !voxel_ml_) {
    throw InputError("a region's activity needs the voxel's volume: give --voxel-size and --slice-size");
  }
  const double total_per_sum = units == Units::becquerel_per_ml ? voxel_ml_.value_or(1) : 1;
  std::vector<RegionValues> result(regions_.size());
  parallel_for(std::ssize(regions_), [&](Index index) {
    const Region& region = regions_[index];
    double sum = 0;
    float maximum = std::numeric_limits<float>::lowest();
    for (const Range run : region.runs) {
      for (const float value : image.values().subspan(run.begin, run.size())) {
        sum += value;
        maximum = std::max(maximum, value);
      }
    }
    result[index] = {sum * total_per_sum, sum / static_cast<double>(region.voxels), maximum};
  });
  return result;
}

RegionTable Regions::table(const Image& image, Units units, const RegionSpread& spread) const {
  const std::vector<RegionValues> values = measure(image, units);
  const std::vector<RegionValues> deviations = spread.deviations();
  RegionTable result{.units = units, .replicates = spread.count()};
  for (Index index = 0; index < std::ssize(regions_); ++index) {
    const Region& region = regions_[index];
    const auto volume_ml = voxel_ml_ ? std::optional(*voxel_ml_ * static_cast<double>(region.voxels)) : std::nullopt;
    result.rows.push_back({region.label, region.voxels, volume_ml, values[index],
                           deviations.empty() ? std::nullopt : std::optional(deviations.at(index))});
  }
  return result;
}

}  // namespace osem
