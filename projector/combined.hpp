// Operators that are made of others. The parts share a workspace and a number of subsets; otherwise each constructor
// throws InputError.
#pragma once

#include <array>
#include <memory>

#include "projector/operator.hpp"
#include "projector/resampler.hpp"

namespace osem {

using Operators = std::vector<std::shared_ptr<Operator>>;

/// The scans of all the parts, from one image: photopeaks, or beds. Subset m holds subset m of each.
class Stack final : public Operator {
 public:
  explicit Stack(const Operators& parts);

  void forward(Index subset, const Array& x, std::span<Array> y) override;
  void back(Index subset, std::span<const Array> y, Array& x) override;
  void correct(Index subset, const Array& x, std::span<const Measured> y, Array& correction) override;
  void restrict_to(std::span<const std::uint8_t> columns) override;

 private:
  /// Calls visit(part, its scans among all of them).
  template <class Scans, class Visit>
  void for_each_part(std::span<Scans> all, Visit visit);

  Operators parts_;
};

/// A + B + ...: ways in which one image reaches the same scans, with the same views in each subset.
class Sum final : public Operator {
 public:
  explicit Sum(const Operators& terms);

  void forward(Index subset, const Array& x, std::span<Array> y) override;
  void back(Index subset, std::span<const Array> y, Array& x) override;

 private:
  Operators terms_;
};

/// Where a part's voxels lie in a larger or another grid, whose axes are parallel to its own.
struct Cut {
  /// The middle of the part's voxel i is at first + i * step, in the whole's voxels. The step may be negative.
  struct Axis {
    double first = 0;
    double step = 1;

    bool operator==(const Axis&) const = default;
  };

  ImageShape whole;
  std::array<Axis, 3> axes{};  ///< x, y and z.

  bool operator==(const Cut&) const = default;
};

/// An operator that sees a part of the image. Each of its voxels takes the share of every voxel that it overlaps, so
/// activity is conserved.
class Crop final : public Operator {
 public:
  /// The whole is packed as the part is, unless a packing is given.
  Crop(const std::shared_ptr<Operator>& part, const Cut& cut, const std::optional<Packing>& packing = {});

  void forward(Index subset, const Array& x, std::span<Array> y) override;
  void back(Index subset, std::span<const Array> y, Array& x) override;
  void correct(Index subset, const Array& x, std::span<const Measured> y, Array& correction) override;
  void restrict_to(std::span<const std::uint8_t> columns) override;

 private:
  [[nodiscard]] Array part_of(const Array& x) const;

  std::shared_ptr<Operator> part_;
  bool keeps_columns_;
  Resampler to_part_;
  Resampler to_whole_;
};

}  // namespace osem
