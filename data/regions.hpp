// Measuring an image within labelled regions. Each voxel counts by the share of it that a region covers.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "data/label_shares.hpp"
#include "data/support/moments.hpp"
#include "data/volume.hpp"

namespace osem {

struct RegionValues {
  double total = 0;  ///< The sum of the voxels; for an image in Bq/ml, the activity in Bq.
  double mean = 0;
  double maximum = 0;
};

struct RegionRow {
  Index label = 0;
  double voxels = 0;  ///< The sum of the shares.
  std::optional<double> volume_ml{};
  RegionValues values{};
  std::optional<RegionValues> deviations{};  ///< Over the replicates, if there were two or more.
};

struct RegionTable {
  std::vector<RegionRow> rows{};  ///< By rising label.
  Units units = Units::unknown;
  Index replicates = 0;
};

/// The sample standard deviation of regions' values over replicates, in memory that does not grow with their count.
class RegionSpread {
 public:
  /// One replicate, as Regions::measure gives it.
  void add(std::span<const RegionValues> values);

  [[nodiscard]] Index count() const { return moments_.count(); }
  /// One for each region; none before the second replicate.
  [[nodiscard]] std::vector<RegionValues> deviations() const;

 private:
  RunningMoments moments_{0};
};

class Regions {
 public:
  /// Labels that cover no voxel are left out.
  Regions(const ImageShape& shape, std::vector<LabelShares> shares, std::optional<double> voxel_ml);

  /// For drawing: the label that covers most of each voxel, or 0.
  [[nodiscard]] const Image& labels() const { return labels_; }

  /// By rising label. The image must have the labels' shape. The thread count changes no bit.
  [[nodiscard]] std::vector<RegionValues> measure(const Image& image, Units units) const;
  [[nodiscard]] RegionTable table(const Image& image, Units units, const RegionSpread& spread = {}) const;

 private:
  Image labels_;
  std::optional<double> voxel_ml_;
  std::vector<LabelShares> regions_;
};

}  // namespace osem
