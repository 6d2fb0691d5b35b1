// All the work on single values, written once for the host and the GPU, in any precision. A back end calls
// step.apply<Real>(site) for each value of one layout, in any order.
#pragma once

#include <cmath>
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

/// `to` may be either of the others, here and in the next.
struct Combine {
  Values to;
  Values left;
  Values right;
  float left_weight;
  float right_weight;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    to.at<Real>(site) = left_weight * left.at<Real>(site) + right_weight * right.at<Real>(site);
  }
};

struct Multiply {
  Values to;
  Values left;
  Values right;
  float weight;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    to.at<Real>(site) = weight * (left.at<Real>(site) * right.at<Real>(site));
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

struct ZeroUnseen {
  Values image;
  AnyValues sensitivity;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    Real& value = image.at<Real>(site);
    value = sensitivity.at<Real>(site.element, site.slice) == Real{0} ? Real{0} : value;
  }
};

/// Each element of `means` stands for a row of `nx` elements, and gets the mean of the two arrays' product there.
/// The first is taken as float32, so that what overflows that shows.
struct MeanProducts {
  Values means;
  AnyValues first;
  AnyValues second;
  int nx;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    double sum = 0;
    for (int element = site.element * nx; element < (site.element + 1) * nx; ++element) {
      sum += double{static_cast<float>(first.at<Real>(element, site.slice))} * second.at<Real>(element, site.slice);
    }
    means.at<Real>(site) = static_cast<Real>(sum / nx);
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

inline PaddedGrid padded_grid(const ImageShape& shape) {
  return {static_cast<int>(shape.ny), static_cast<int>(shape.nx), static_cast<int>(shape.slices)};
}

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

/// Starts a search in the image's square roots. The image is first raised to `least` in the support, and 0 outside it.
struct TakeRoots {
  Values roots;
  Values image;
  Values sensitivity;
  float least;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    Real& activity = image.at<Real>(site);
    activity = sensitivity.at<Real>(site) > Real{0} ? (activity < least ? least : activity) : Real{0};
    roots.at<Real>(site) = std::sqrt(activity);
  }
};

/// A step against a direction. A root falls by a bounded factor, so that no bin with counts is left expecting none.
/// One that is 0 is outside the support.
struct MoveRoots {
  Values roots;
  Values direction;
  Values new_roots;
  Values new_image;
  Values step;
  float length;
  float least_root;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    const Real root = roots.at<Real>(site);
    const Real fallen = static_cast<Real>(0.3) * root;
    const Real least = fallen < least_root ? least_root : fallen;
    const Real moved = root - length * direction.at<Real>(site);
    const Real bounded = moved < least ? least : moved;
    const Real new_root = root > Real{0} ? bounded : Real{0};
    new_roots.at<Real>(site) = new_root;
    new_image.at<Real>(site) = new_root * new_root;
    step.at<Real>(site) = new_root - root;
  }
};

/// With g = s - c + beta dR/dx over all the views, the correction c becomes the gradient by the root u, 2 u g.
/// The curvature there is 4 x H + 2 g, with H that by x, and `scaling` becomes the inverse of a guess at it. In that,
/// the data's x H is c for a bright voxel, as in EM, and less for a `faint` one, whose bins other voxels fill.
template <PriorKind Kind>
struct RootGradient {
  PadImage copy;  ///< With the total sensitivity.
  Values roots;
  Values gradient;
  Values scaling;
  Penalty penalty;
  float faint;

  template <class Real>
  OSEM_HOST_DEVICE void apply(const Site& site) const {
    const PriorSums<Real> prior = sum_neighbours<Kind>(penalty, copy.grid, copy.centre<Real>(site));
    const Real activity = copy.image.at<Real>(site);
    const Real sensitivity = copy.mean_sensitivity.at<Real>(site);
    const Real correction = gradient.at<Real>(site);
    const Real slope = sensitivity - correction + penalty.beta * prior.gradient;
    const Real of_data = std::abs(correction) * (activity / (activity + faint)) + sensitivity / Real{50};
    const Real inverse = Real{0.25} / (of_data + penalty.beta * (prior.curvature * activity) + std::abs(slope));
    const Real by_root = Real{2} * roots.at<Real>(site) * slope;
    gradient.at<Real>(site) = activity > Real{0} ? by_root : Real{0};
    scaling.at<Real>(site) = activity > Real{0} ? inverse : Real{0};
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
  std::variant<Fill, Add, Combine, Multiply, AddResampled, DivideCounts, InvertSensitivity, ZeroUnseen, MeanProducts,
               UpdateImage, PadImage, UpdatePenalised<PriorKind::quadratic, false>,
               UpdatePenalised<PriorKind::quadratic, true>, UpdatePenalised<PriorKind::rdp, false>,
               UpdatePenalised<PriorKind::rdp, true>, TakeRoots, MoveRoots, RootGradient<PriorKind::quadratic>,
               RootGradient<PriorKind::rdp>, AddDraws>
      kind;
};

}  // namespace osem
