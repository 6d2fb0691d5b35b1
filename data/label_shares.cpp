#include "data/label_shares.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "data/resample.hpp"
#include "data/support/validity.hpp"

namespace osem {
namespace {

bool is_label(float value) {
  constexpr float scaling_error = 0.01F;
  return value > -scaling_error && value <= highest_label && std::abs(value - std::rint(value)) < scaling_error;
}

/// A label's voxel in the image's indices, cut into equal boxes that are no wider than the image's voxels.
struct Boxes {
  std::vector<Point> centres{Point{}};  ///< From the voxel's own.
  Point widths{};
  double volume = 0;
};

Boxes cut_into_boxes(const std::array<Point, 3>& steps) {
  constexpr double most_cuts = 64;
  Boxes boxes;
  std::array<Point, 3> sides = steps;
  for (Point& side : sides) {
    const double cuts = std::clamp(std::ceil(length_of(side) - 1e-3), 1.0, most_cuts);
    std::ranges::for_each(side, [&](double& part) { part /= cuts; });
    std::vector<Point> centres;
    for (const Point& centre : boxes.centres) {
      for (int cut = 0; cut < cuts; ++cut) {
        const double along = cut - (cuts - 1) / 2;
        centres.push_back(stepped(centre, side, along));
      }
    }
    boxes.centres = std::move(centres);
  }
  const auto& [a, b, c] = sides;
  boxes.volume = std::abs(determinant(sides));
  for (std::size_t axis = 0; axis < 3; ++axis) {
    boxes.widths[axis] = std::min(1.0, std::hypot(a[axis], b[axis], c[axis]));
  }
  return boxes;
}

/// Adds up the shares in a short list for each voxel of the image.
class ShareLists {
 public:
  explicit ShareLists(const ImageShape& shape) : sizes_{shape.nx, shape.ny, shape.slices}, first_(shape.size(), -1) {}

  void add_box(LabelShares& label, const Point& centre, const Boxes& boxes) {
    // Headers round positions. An overlap below this share of a voxel is taken for that.
    constexpr double rounding = 1e-3;
    std::array<Index, 3> low{};
    Point in_low{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double width = boxes.widths[axis];
      const double start = std::clamp(centre[axis] + 0.5 - width / 2, -2.0, static_cast<double>(sizes_[axis]));
      low[axis] = static_cast<Index>(std::floor(start + rounding * width));
      const double share = (static_cast<double>(low[axis]) + 1 - start) / width;
      in_low[axis] = share > 1 - rounding ? 1 : share;
    }
    for (unsigned corner = 0; corner < 8; ++corner) {
      double share = boxes.volume;
      Index voxel = 0;
      bool inside = true;
      for (const unsigned axis : {2U, 1U, 0U}) {
        const bool high = (corner >> axis & 1U) != 0;
        const Index index = low[axis] + (high ? 1 : 0);
        share *= high ? 1 - in_low[axis] : in_low[axis];
        inside = inside && index >= 0 && index < sizes_[axis];
        voxel = voxel * sizes_[axis] + index;
      }
      if (share > 0) {
        (inside ? find(voxel, label) : label.outside) += share;
      }
    }
  }

  /// Gives each label its voxels.
  void finish() const {
    for (Index voxel = 0; voxel < std::ssize(first_); ++voxel) {
      for (Index entry = first_[voxel]; entry >= 0; entry = entries_[entry].next) {
        entries_[entry].label->voxels.push_back({voxel, static_cast<float>(entries_[entry].share)});
      }
    }
  }

 private:
  struct Entry {
    LabelShares* label;
    Index next;
    double share;
  };

  double& find(Index voxel, LabelShares& label) {
    for (Index entry = first_[voxel]; entry >= 0; entry = entries_[entry].next) {
      if (entries_[entry].label == &label) {
        return entries_[entry].share;
      }
    }
    entries_.push_back({&label, first_[voxel], 0});
    first_[voxel] = std::ssize(entries_) - 1;
    return entries_.back().share;
  }

  std::array<Index, 3> sizes_;
  std::vector<Index> first_;
  std::vector<Entry> entries_;
};

}  // namespace

void round_labels(Image& labels) {
  const std::span<float> values = labels.values();
  if (const auto bad = find_bad<float>(values, [](float value) { return !is_label(value); })) {
    const ImageShape& shape = labels.shape();
    constexpr int digits = 8;
    throw InputError(element_name("/image", *bad, {shape.slices, shape.ny, shape.nx}), " is ",
                     fmt::format("{:.{}g}", values[*bad], digits), ", but labels are whole numbers from 0 to ",
                     highest_label, ": give a segmentation, saved without interpolation");
  }
  std::ranges::transform(values, values.begin(), [](float value) { return std::rint(std::abs(value)); });
  if (std::ranges::max(values) == 0) {
    throw InputError("every voxel is 0, the background: number the regions from 1");
  }
}

double LabelShares::inside() const {
  return std::accumulate(voxels.begin(), voxels.end(), 0.0,
                         [](double sum, const VoxelShare& own) { return sum + own.share; });
}

std::vector<LabelShares> share_labels(const Image& labels, const Placement& from, const ImageShape& shape,
                                      const Placement& to) {
  const Placement map = in_voxels_of(to, from);
  const Boxes boxes = cut_into_boxes(map.steps_mm);
  const ImageShape& own = labels.shape();
  std::map<float, LabelShares> found;
  ShareLists lists(shape);
  for (Index voxel = 0; voxel < own.size(); ++voxel) {
    const float label = labels.values()[voxel];
    if (label <= 0) {
      continue;
    }
    LabelShares& shares = found.try_emplace(label, LabelShares{static_cast<Index>(label)}).first->second;
    if (std::ssize(found) > most_labels) {
      throw InputError("has more than ", most_labels, " different labels: give a segmentation, not an image");
    }
    const std::array<Index, 3> place{voxel % own.nx, voxel / own.nx % own.ny, voxel / own.nx / own.ny};
    Point middle = map.origin_mm;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      middle = stepped(middle, map.steps_mm[axis], static_cast<double>(place[axis]));
    }
    for (const Point& centre : boxes.centres) {
      lists.add_box(shares, stepped(middle, centre), boxes);
    }
  }
  lists.finish();
  std::vector<LabelShares> all;
  all.reserve(found.size());
  for (auto& entry : found) {
    all.push_back(std::move(entry.second));
  }
  return all;
}

}  // namespace osem
