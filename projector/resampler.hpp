// A linear map between arrays that acts along each axis apart: a cut, a shift, another thickness or a blur.
#pragma once

#include <array>
#include <vector>

#include "projector/workspace.hpp"

namespace osem {

/// A banded matrix from `from_size` values along an axis to `to_size`.
struct AxisWeights {
  struct Entry {
    Index to;
    Index from;
    double weight;
  };

  static AxisWeights identity(Index size);
  [[nodiscard]] AxisWeights transposed() const;

  Index to_size = 0;
  Index from_size = 0;
  std::vector<Entry> entries{};
};

class Resampler {
 public:
  /// Along x, y and z; for a scan, along its bins, views and rows.
  Resampler(Workspace& workspace, const std::array<AxisWeights, 3>& axes);

  /// The two may have any packing.
  void add(const Array& from, Array& to) const;

 private:
  struct Band {
    std::shared_ptr<const std::int32_t> firsts;
    std::shared_ptr<const float> weights;
    int taps;
  };

  std::vector<Band> bands_;
};

}  // namespace osem
