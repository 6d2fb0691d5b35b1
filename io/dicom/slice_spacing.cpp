#include "io/dicom/slice_spacing.hpp"

#include <algorithm>
#include <cmath>

#include "data/support/parallel.hpp"

namespace osem::dicom {
namespace {

constexpr double same_place_mm = 0.01;

bool is_even(std::span<const double> offsets_mm, double step_mm) {
  for (std::size_t index = 0; index < offsets_mm.size(); ++index) {
    if (std::abs(offsets_mm[index] - static_cast<double>(index) * step_mm) > 0.15 * step_mm) {
      return false;
    }
  }
  return true;
}

/// A gap that is wider than those on both sides is a hole, and not a change of pitch.
Finding judge_gaps(const std::vector<double>& gaps_mm, double step_mm) {
  double hole_mm = 0;
  for (std::size_t index = 0; index < gaps_mm.size(); ++index) {
    const double before = index > 0 ? gaps_mm[index - 1] : 0;
    const double after = index + 1 < gaps_mm.size() ? gaps_mm[index + 1] : 0;
    hole_mm = gaps_mm[index] > 1.75 * std::max(before, after) ? std::max(hole_mm, gaps_mm[index]) : hole_mm;
  }
  const auto [least, most] = std::ranges::minmax(gaps_mm);
  const std::string facts = text("its slices are ", least, " to ", most, " mm apart");
  constexpr double widest_bridged_mm = 20;
  if (most > widest_bridged_mm) {
    return refusal(Check::coverage, facts, ", too far to interpolate: add the missing files");
  }
  if (hole_mm > 0) {
    return doubt(Check::coverage, facts, ", and a gap of ", hole_mm, " mm is interpolated: add any missing file");
  }
  return passed(Check::coverage, facts, ", and are resampled to ", step_mm, " mm");
}

}  // namespace

EvenSlices even_slices(std::span<const double> offsets_mm, bool may_blend, std::vector<Finding>& findings) {
  const Index count = std::ssize(offsets_mm);
  std::vector<double> gaps_mm;
  for (Index index = 1; index < count; ++index) {
    if (const double gap_mm = offsets_mm[index] - offsets_mm[index - 1]; gap_mm >= same_place_mm) {
      gaps_mm.push_back(gap_mm);
    }
  }
  const Index places = std::ssize(gaps_mm) + 1;
  if (2 * (count - places) >= places) {
    throw InputError("has several slices at one position (", count, " at ", places,
                     "), as a dynamic or gated series does: keep one volume");
  }
  const double length_mm = offsets_mm.back();
  const double mean_mm = length_mm / static_cast<double>(places - 1);
  if (places == count && is_even(offsets_mm, mean_mm)) {
    return {mean_mm};
  }
  const auto [least, most] = std::ranges::minmax(gaps_mm);
  if (!may_blend) {
    throw InputError("has slices that are not evenly spaced: gaps run from ", places < count ? 0 : least, " to ", most,
                     " mm; add any missing file, or resample the series");
  }
  // Interleaved acquisitions may leave a tiny gap, which must not multiply the slices.
  const Index steps = std::llround(length_mm / std::max(least, mean_mm / 4));
  EvenSlices even{length_mm / static_cast<double>(steps)};
  for (Index step = 0; step <= steps; ++step) {
    const double offset_mm = static_cast<double>(step) * even.step_mm;
    const Index next =
        std::clamp<Index>(std::ranges::upper_bound(offsets_mm, offset_mm) - offsets_mm.begin(), 1, count - 1);
    const double gap_mm = std::max(offsets_mm[next] - offsets_mm[next - 1], same_place_mm);
    even.blends.push_back({next - 1, static_cast<float>(std::min((offset_mm - offsets_mm[next - 1]) / gap_mm, 1.0))});
  }
  findings.push_back(judge_gaps(gaps_mm, even.step_mm));
  return even;
}

Image blended(const Image& stored, std::span<const Blend> blends) {
  const ImageShape shape{std::ssize(blends), stored.shape().ny, stored.shape().nx};
  Image image(shape, Buffer<float>(shape.size()));
  parallel_for(shape.slices, [&](Index z) {
    const Blend blend = blends[z];
    std::ranges::transform(stored.values({blend.slice, blend.slice + 1}),
                           stored.values({blend.slice + 1, blend.slice + 2}), image.values({z, z + 1}).begin(),
                           [&](float one, float next) { return one + blend.share * (next - one); });
  });
  return image;
}

}  // namespace osem::dicom
