// Joining the images of several bed positions into one volume, by patient coordinates.
//
// Each voxel is a weighted mean of the beds whose active slices reach it. At a distance d from the nearer end of those
// slices, a bed's weight is
//
//     smoothstep(d / 50 mm)^2 / scale,    where smoothstep(t) = 3 t^2 - 2 t^3 up to t = 1, and 1 beyond.
//
// The first factor fades out the edge slices, part of whose counts the axial response spreads off the detector. The
// second favours a bed that was counted for longer, as the inverse of its variance.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/acquisition.hpp"
#include "data/tilt.hpp"

namespace osem {

struct Bed {
  std::string name;  ///< For messages: its file.
  ImageShape shape;
  std::optional<Placement> placement;  ///< The beds may share a small tilt; z may rise or fall.
  Range active;                        ///< The slices that face active detector rows. The others are never read.
  double scale = 1;                    ///< Brings its values to the units of the result.
  std::string frame_of_reference{};
};

/// Plans once, and then joins any number of sets of images. The order of the beds changes no bit.
class Stitcher {
 public:
  /// Throws InputError, naming the beds, if they cannot be joined.
  explicit Stitcher(std::vector<Bed> beds);

  /// The voxels of the bed nearest the head, continued to hold every bed.
  [[nodiscard]] const ImageShape& shape() const { return shape_; }
  [[nodiscard]] const Placement& placement() const { return placement_; }
  [[nodiscard]] AxisPosition axis() const;
  /// The runs of slices that some bed measured. The others are 0.
  [[nodiscard]] const std::vector<Range>& measured() const { return measured_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// One image for each bed, in the constructor's order.
  [[nodiscard]] Image stitch(std::span<const Image> images) const { return join(images, true); }
  /// The same without the beds' scales, for maps such as mu.
  [[nodiscard]] Image stitch_unscaled(std::span<const Image> images) const { return join(images, false); }

 private:
  /// A bed's slice, and its share in a slice of the result.
  struct Term {
    Index bed = 0;
    Index slice = 0;
    double weight = 0;
  };

  /// For a bed whose axis is not the result's.
  struct Shift {
    Placement to;
    Image coverage;  ///< One slice.
  };

  void straighten_beds();
  void plan_grid(const Bed& top);
  void plan_bed(Index index);
  void check_joints(std::span<const Index> order);
  [[nodiscard]] Image join(std::span<const Image> images, bool scaled) const;
  void allow_for_coverage(std::span<const Term> terms, std::span<float> slice) const;

  Directions directions_{};  ///< The camera's axes in the patient.
  std::vector<Bed> beds_;    ///< In the camera's coordinates.
  ImageShape shape_;
  Placement grid_;  ///< The placement, in the camera's coordinates.
  Placement placement_;
  std::vector<std::optional<Shift>> shifts_;  ///< For each bed.
  std::vector<std::vector<Term>> terms_;      ///< For each slice of the result.
  std::vector<Range> measured_;
  std::vector<std::string> warnings_;
};

}  // namespace osem
