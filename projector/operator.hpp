// A system model A: a linear map from an image to the expected counts of one or more scans, whose views are cut into
// subsets. OS-EM, the priors and the bootstrap need nothing else of a scanner.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "projector/workspace.hpp"

namespace osem {

/// What an operator says of one of its scans.
struct ScanForm {
  Layout layout;
  /// [views, bins]: how often the subsets take each bin, with 0 for a dead one. Empty if they take each once.
  std::vector<float> uses{};
  // Row r faces slice first_slice + r * slices_per_row, and counts nothing from more than `reach` slices away.
  double first_slice = 0;
  double slices_per_row = 1;
  std::optional<Index> reach{};
};

/// One scan's counts on a back end.
struct Measured {
  Array counts;
  std::optional<Array> additive{};
};

/// Each has the image's slices, or one slice if they are all alike.
struct Sensitivities {
  std::vector<Array> inverse;  ///< For each subset, 1 / A_m' 1, or 0 where it sees nothing.
  Array total;                 ///< The sum of the A_m' 1.
};

/// To write one, give the shapes to the constructor and define `forward` and `back`. The arrays that they get are of
/// its own layouts: an image, and one for each scan.
class Operator {
 public:
  Operator(Workspace& workspace, Layout image, std::vector<ScanForm> scans, Index subsets);
  virtual ~Operator() = default;

  /// Where its arrays are.
  [[nodiscard]] Workspace& workspace() const { return *workspace_; }
  [[nodiscard]] const Layout& image() const { return image_; }
  [[nodiscard]] const std::vector<ScanForm>& scans() const { return scans_; }
  [[nodiscard]] Index subsets() const { return subsets_; }

  /// y = A_m x in the subset's views. The others keep their values.
  virtual void forward(Index subset, const Array& x, std::span<Array> y) = 0;
  /// x += A_m' y, with the exact transpose.
  virtual void back(Index subset, std::span<const Array> y, Array& x) = 0;

  // The next three are made of those two. An operator overrides them to fuse the steps.

  /// correction += A_m'(y / (A_m x + additive))
  virtual void correct(Index subset, const Array& x, std::span<const Measured> y, Array& correction);
  /// x *= that correction / A_m' 1
  virtual void update(Index subset, Array& x, std::span<const Measured> y);
  /// A_m' 1. An operator that overrides `update` may give it in the image's `shared` layout.
  [[nodiscard]] virtual Array sensitivity(Index subset);

  /// Promises that the image is 0 in each column, which is a voxel of every slice, that has a 0 here; with no columns,
  /// nothing. `correct` and `update` may then skip those columns.
  virtual void restrict_to(std::span<const std::uint8_t> /*columns*/) {}

  /// They are computed at the first call.
  const Sensitivities& sensitivities();

  /// One for each scan, of zeros.
  [[nodiscard]] std::vector<Array> make_projections() const;
  /// A x. A view that is in no subset is 0.
  [[nodiscard]] std::vector<Array> project(const Array& x);
  /// The sum of A_m' y over the subsets.
  [[nodiscard]] Array back_project(std::span<const Array> y);

 private:
  std::shared_ptr<Workspace> workspace_;
  Layout image_;
  std::vector<ScanForm> scans_;
  Index subsets_;
  std::optional<Sensitivities> sensitivities_;
};

}  // namespace osem
