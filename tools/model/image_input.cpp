#include "tools/model/image_input.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/support/validity.hpp"
#include "tools/log.hpp"

namespace osem {
namespace {

/// A voxel that starts at 0 stays there, so what the volume does not cover starts at the mean of the rest.
void fill_uncovered(const FilePath& file, Image& image, const Image& coverage) {
  const auto sum = [](const Image& of) { return std::accumulate(of.values().begin(), of.values().end(), 0.0); };
  const double covered = sum(coverage);
  if (std::ranges::min(coverage.values()) >= 0.5F) {
    return;
  }
  log::info(file.string(), ": covers ", std::floor(100 * covered / static_cast<double>(image.shape().size())),
            " % of the grid; the other voxels start at its mean");
  const auto mean = static_cast<float>(covered > 0 ? sum(image) / covered : 1);
  std::ranges::transform(image.values(), coverage.values(), image.values().begin(),
                         [&](float value, float share) { return value + std::max(0.0F, 1 - share) * mean; });
}

/// Left at 0, as they are saved, these slices could not take the counts that spread in from beyond the crystal.
void fill_unmeasured(Image& image, Range measured) {
  for (Index slice = 0; slice < image.shape().slices; ++slice) {
    const Index nearest = std::clamp(slice, measured.begin, measured.end - 1);
    const std::span<float> values = image.values({slice, slice + 1});
    if (nearest != slice && std::ranges::max(values) == 0) {
      std::ranges::copy(image.values({nearest, nearest + 1}), values.begin());
    }
  }
}

Volume read_not_negative(const FilePath& file, const Job& job, const char* what) {
  Volume volume = job.source().read_volume(file);
  const ImageShape shape = volume.image.shape();
  if (const auto bad =
          find_bad<float>(volume.image.values(), [](float value) { return value < 0 || !std::isfinite(value); })) {
    throw InputError(file.string(), ": ", element_name("/image", *bad, {shape.slices, shape.ny, shape.nx}), " is ",
                     volume.image.values()[*bad], ": ", what, " must be finite and not negative");
  }
  compare_studies(file, volume.exam, job.source().file, job.source().acquisition().exam, job.source().checks);
  return volume;
}

}  // namespace

Image read_initial(const FilePath& file, const Job& job) {
  Volume volume = read_not_negative(file, job, "an initial image");
  const bool calibrated = volume.units == Units::becquerel_per_ml;
  Aligned initial = align(file, std::move(volume), job.grid(), job.slices, {}, job.source().checks);
  if (initial.coverage) {
    fill_uncovered(file, initial.image, *initial.coverage);
  }
  if (job.tables.couples_slices()) {
    fill_unmeasured(initial.image, job.active_rows);
  }
  if (calibrated) {
    scale(initial.image, 1 / job.calibration.scale);
  }
  return std::move(initial.image);
}

Image read_mask(const FilePath& file, const Job& job) {
  Volume volume = read_not_negative(file, job, "a mask");
  for (float& value : volume.image.values()) {
    value = value > 0 ? 1 : 0;
  }
  volume.units = Units::per_cm;  // Like mu, a share does not grow with the voxel's volume.
  Image mask = align(file, std::move(volume), job.grid(), job.slices, {}, job.source().checks).image;
  for (float& value : mask.values()) {
    value = value >= 0.5F ? 1 : 0;
  }
  if (std::ranges::max(mask.values()) == 0) {
    throw InputError(file.string(),
                     ": no voxel of the grid is within the mask: give a volume that is above 0 in the body");
  }
  return mask;
}

}  // namespace osem
