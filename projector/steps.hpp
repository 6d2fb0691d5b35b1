// All the work on single values, written once for the host and the GPU, in any precision. A back end calls
// step.apply<Real>(site) for each value of one layout, in any order.
#pragma once

#include <variant>

#include "data/support/counter_draws.hpp"
#include "projector/penalty.hpp"
#include "projector/workspace.hpp"

namespace osem {

struct Site {
  int element;
  int slice;
  Index index;  ///< In the layout that the step runs on.
};

/// An array in that layout.
struct Values {
  Values() = default;
  Values(const Array& array) : data(array.data<void>()) {}  // NOLINT(google-explicit-constructor)

  template <class Real>
  [[nodiscard]] OSEM_HOST_DEVICE Real& at(const Site& site) const {
    return static_cast<Real*>(data)[site.index];
  }

  void* data = nullptr;
};

/// An array in any layout. If it has one slice, that stands for all.
struct AnyValues {
  AnyValues(const Array& array)  // NOLINT(google-explicit-constructor)
      : data(array.data<void>()),
        places(array.layout().place_of_element().empty() ? nullptr : array.layout().place_of_element().data()),
        lanes(array.layout().lanes().empty() ? nullptr : array.layout().lanes().data()),
        pitch(array.layout().pitch()),
        is_shared(array.layout().shape().slices == 1) {}

  template <class Real>
  [[nodiscard]] OSEM_HOST_DEVICE Real at(int element, int slice) const {
    const Layout::Lane lane = lanes != nullptr ? lanes[slice] : Layout::Lane{is_shared ? 0 : slice, pitch};
    return static_cast<const Real*>(data)[lane.start + (places != nullptr ? places[element] : element) * lane.stride];
  }

  const void* data;
  const std::int32_t* places;
  const Layout::Lane* lanes;
  Index pitch;
  bool is_shared;
};

struct Fill {
  Values to;
  float value;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    to.at<Real>(site) = value;
  }
};

struct Add {
  Values to;
  AnyValues from;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    to.at<Real>(site) += from.at<Real>(site.element, site.slice);
  }
};

/// Along one axis, value i is made of those from firsts[i] on, with `taps` weights for each i.
struct BandWeights {
  const std::int32_t* firsts;
  const float* weights;
  int taps;
};

struct AddResampled {
  Values to;
  AnyValues from;
  int to_nx;
  int from_nx;
  BandWeights x;
  BandWeights y;
  BandWeights z;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    const int row = site.element / to_nx;
    const int column = site.element % to_nx;
    Real sum = 0;
    for (int j = 0; j < y.taps; ++j) {
      for (int i = 0; i < x.taps; ++i) {
        const int element = (y.firsts[row] + j) * from_nx + x.firsts[column] + i;
        Real along = 0;
        for (int k = 0; k < z.taps; ++k) {
          along += z.weights[site.slice * z.taps + k] * from.at<Real>(element, z.firsts[site.slice] + k);
        }
        sum += along * y.weights[row * y.taps + j] * x.weights[column * x.taps + i];
      }
    }
    to.at<Real>(site) += sum;
  }
};

/// A x becomes y / (A x + additive). There may be no additive term.
struct DivideCounts {
  Values projections;
  Values counts;
  Values additive;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    Real& value = projections.at<Real>(site);
    value = count_ratio(counts.at<Real>(site), value + (additive.data != nullptr ? additive.at<Real>(site) : Real{0}));
  }
};

/// One subset's sensitivity is added to the total, and becomes its inverse.
struct InvertSensitivity {
  Values sensitivity;
  Values total;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    Real& value = sensitivity.at<Real>(site);
    total.at<Real>(site) += seen_part(value);
    value = invert_sensitivity(value);
  }
};

struct UpdateImage {
  Values image;
  Values correction;
  Values inverse_sensitivity;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    Real& activity = image.at<Real>(site);
    activity = em_update(activity, correction.at<Real>(site), inverse_sensitivity.at<Real>(site));
  }
};

/// Makes the copy that a prior reads, whose border already holds `no_voxel`.
struct PadImage {
  Values image;
  Values mean_sensitivity;
  PaddedGrid grid;
  void* padded;

  template <class Real>
  [[nodiscard]] OSEM_HOST_DEVICE Real* centre(const Site& site) const {
    return static_cast<Real*>(padded) + grid.index(site.element, site.slice);
  }

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    *centre<Real>(site) = padded_value(image.at<Real>(site), mean_sensitivity.at<Real>(site));
  }
};

/// It reads its neighbours from the padded copy, so no voxel depends on another's update.
template <PriorKind Kind, bool IsBsrem>
struct UpdatePenalised {
  PadImage copy;
  Values correction;
  Values inverse_sensitivity;
  Values held;  ///< Only for OSL: it counts the updates in which a voxel's denominator was held.
  Penalty penalty;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    const VoxelTerms<Real> voxel{copy.image.at<Real>(site), correction.at<Real>(site),
                                 inverse_sensitivity.at<Real>(site), copy.mean_sensitivity.at<Real>(site),
                                 sum_neighbours<Kind>(penalty, copy.grid, copy.centre<Real>(site))};
    if constexpr (IsBsrem) {
      copy.image.at<Real>(site) = bsrem_update(penalty, voxel);
    } else {
      const Updated<Real> updated = osl_update(penalty, voxel);
      copy.image.at<Real>(site) = updated.activity;
      held.at<Real>(site) += updated.held;
    }
  }
};

/// Adds a Poisson draw about each mean, times a weight.
struct AddDraws {
  Values to;
  Values means;
  double weight;
  DrawKey key;
  Index first_row;  ///< With it, a draw depends on its place in the whole stack, and not in this part.
  Index row_size;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    const Index element = (first_row + site.slice) * row_size + site.element;
    to.at<Real>(site) +=
        static_cast<Real>(weight * draw_poisson(static_cast<float>(means.at<Real>(site)), key, element));
  }
};

struct Step {
  std::variant<Fill, Add, AddResampled, DivideCounts, InvertSensitivity, UpdateImage, PadImage,
               UpdatePenalised<PriorKind::quadratic, false>, UpdatePenalised<PriorKind::quadratic, true>,
               UpdatePenalised<PriorKind::rdp, false>, UpdatePenalised<PriorKind::rdp, true>, AddDraws>
      kind;
};

}  // namespace osem
