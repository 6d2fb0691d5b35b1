// The kernels' arguments and their launches. Images are [voxel][pitch]: slices share one matrix, so they go in the
// lanes, every access is coalesced, and each table entry is read once for all of them.
// A launch covers one pass: a few views of one subset. Pointers into a plan start at the pass's first slot.
#pragma once

#include "projector/cuda/array_kernels.hpp"
#include "projector/tables/cuda/separable_plan.hpp"
#include "projector/tables/cuda/strategy.hpp"
#include "projector/tables/plan/rays.hpp"

namespace osem::cuda {

struct ForwardArguments {
  const ForwardEntry* entries;
  const Stretch* stretches;
  const float* weights;  ///< For tensor cores, the bits of split_bf16.
  const float* image;
  Index view_stride;  ///< From one view's image to the next; 0 if they share one.
  /// [region][window][24][view][pitch]; for a histogram, [bin][view][pitch].
  float* sums;
  Windows windows;
  int regions;
  int voxels;
  int views;
  int pitch;
  bool long_sums;    ///< See is_long_sum.
  bool skips_empty;  ///< A window whose stretch is empty is not written.
};

void forward_banded(const ForwardArguments& arguments, Lanes lanes, Stream stream);
void forward_histogram(const ForwardArguments& arguments, Lanes lanes, Stream stream);
void forward_tensor(const ForwardArguments& arguments, ForwardKind kind, Stream stream);

/// What back projection reads. Element (view, bin, slice) is at view * view_stride + bin * bin_stride + slice.
/// For tensor cores the elements are SplitQuads instead, at view * view_stride + quad_offset(..., bin_stride).
struct Sinograms {
  float* values;
  Index view_stride;
  Index bin_stride;
  bool split;
};

/// Where back projection's sums go.
struct ImageSink {
  float* image;
  const float* carried = nullptr;              ///< If given, it is added to the sums first.
  const float* inverse_sensitivity = nullptr;  ///< If given, the sums update the image instead of replacing it.
  bool per_slice = false;                      ///< The sensitivity is [voxel][pitch], not [voxel].
};

struct BackArguments {
  const BackEntry* entries;
  const TileWindow* windows;
  const float* weights;           ///< [row][row_stride]
  const std::int32_t* row_taps;   ///< [row]
  const SplitQuad* weight_quads;  ///< For tensor cores: see shifted_quads.
  int row_stride;
  TileGrid tiles;
  Sinograms sinograms;
  ImageSink sink;
  int voxels;
  int bins;
  int views;   ///< Summed into each image.
  int images;  ///< 1; or, with one view each, as many images as views, one after another.
  int pitch;
  bool long_sums;   ///< See is_long_sum.
  int block_tiles;  ///< For the banded kernel. Those of a block share their bins through the L1 cache.
};

/// The tensor kernel's blocks are equally wide, so the last may read this many quads past the sinograms' end.
constexpr Index most_quads_overread(Index pitch) { return step_quads * pitch; }

void back_banded(const BackArguments& arguments, Lanes lanes, Stream stream);
void back_tensor(const BackArguments& arguments, Stream stream);

/// With e the bin's efficiency and s the sum of the forward windows that cover it:
enum class BinStep {
  ratio,       ///< sinograms = e * measured / (e * s + additive)
  project,     ///< projections = e * s
  weigh,       ///< sinograms = e * measured
  efficiency,  ///< sinograms = e
};

/// What a forward launch has left.
struct WindowSums {
  const float* sums;
  const Stretch* stretches;  ///< If given, a window whose stretch is empty has not been written.
  Windows windows;
  int regions;
};

/// What the separable kernel leaves instead: [view][ray][outward index of the bin][pitch], up to each ray's reach.
struct RaySums {
  const float* sums;
  const Ray* rays;
  int reach;
};

/// Arrays of [view][bin][pitch]. Those that a step does not use, or that a scan lacks, are null. A launch reads them
/// before it waits for the kernel before it, so that kernel must not be the one that writes them.
struct DeviceScan {
  const float* normalization;  ///< [view][bin]
  const float* slice_normalization;
  const float* measured = nullptr;
  const float* additive = nullptr;
  float* projections = nullptr;
  int bins;
  int pitch;
};

struct BinArguments {
  BinStep step;
  WindowSums windows;
  RaySums rays;  ///< If there are any, the windows are not read.
  DeviceScan scan;
  Sinograms sinograms;
  const std::int32_t* order;  ///< The pass's views.
  int views;
  int pitch;
};

/// The quads of each sinogram: those of the detector, and the zeros that a tile's last step may read.
constexpr Index sinogram_quads(Index bins) { return round_up(divide_up(bins, 4) + step_quads - 1, step_quads); }

void process_bins(const BinArguments& arguments, Lanes lanes, Stream stream);

/// A voxel's attenuation in a view is 2^-(code * step). That halves its memory, and errs at random, with a deviation of
/// 4.4e-6 times the integral of the columns' highest mu along its ray, and of at most 8.8e-5.
struct CodedAttenuation {
  std::uint16_t* codes;  ///< [view][voxel][pitch]
  float* steps;          ///< [view][voxel]
};

struct AttenuationArguments {
  Rays rays;
  const float* mu;
  ImageLayout layout;
  const std::int32_t* order;  ///< Each slot's view; null if slot i is view i.
  int first_slot;
  int views;

  [[nodiscard]] constexpr int view(int index) const {
    return order != nullptr ? order[first_slot + index] : first_slot + index;
  }
};

/// As [view][voxel][pitch].
void compute_factors(const AttenuationArguments& arguments, float* factors, Stream stream);
/// Changes mu into the form that compute_codes takes, and finds each column's highest value.
void split_mu(float* mu, ImageLayout layout, float* highest, Stream stream);
void compute_codes(const AttenuationArguments& arguments, const float* highest_mu, const CodedAttenuation& coded,
                   Stream stream);

struct ColumnArguments {
  ImageLayout layout;
  const std::int32_t* order;  ///< The pass's views.
  int views;
  float* view_images;    ///< [the pass's view][voxel][pitch]
  const float* factors;  ///< Attenuation, in the same layout; or null.
  bool factors_by_view;  ///< They are of all the views, not only the pass's.
  // The axial response, if there is one: U, and an AxialPlan.
  const std::int32_t* rows = nullptr;
  const float* weights = nullptr;
  const std::int32_t* reaches = nullptr;
  int centre = 0;
};

void spread_columns(const ColumnArguments& arguments, const float* image, Lanes lanes, Stream stream);
void gather_columns(const ColumnArguments& arguments, const ImageSink& sink, Lanes lanes, Stream stream);

}  // namespace osem::cuda
