#include "recon/model/image_input.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data/support/validity.hpp"

namespace osem {
namespace {

/// A voxel that starts at 0 stays there, so what the volume does not cover starts at the mean of the rest.
void fill_uncovered(const FilePath& file, Image& image, const Image& coverage, const Checks& checks) {
  const auto sum = [](const Image& of) { return std::accumulate(of.values().begin(), of.values().end(), 0.0); };
  const double covered = sum(coverage);
  if (std::ranges::min(coverage.values()) >= 0.5F) {
    return;
  }
  checks.note(file.string(), ": covers ", std::floor(100 * covered / static_cast<double>(image.shape().size())),
              " % of the grid; the other voxels start at its mean");
  const auto mean = static_cast<float>(covered > 0 ? sum(image) / covered : 1);
  std::ranges::transform(image.values(), coverage.values(), image.values().begin(),
                         [&](float value, float share) { return value + std::max(0.0F, 1 - share) * mean; });
}

/// Left at 0, as they are saved, these slices could not take the counts that spread in from beyond the crystal.
void fill_unmeasured(Image& image, std::span<const Range> measured) {
  for (Index slice = 0; slice < image.shape().slices && !measured.empty(); ++slice) {
    const auto nearest_in = [&](Range run) { return std::clamp(slice, run.begin, run.end - 1); };
    const Index nearest =
        nearest_in(std::ranges::min(measured, {}, [&](Range run) { return std::abs(nearest_in(run) - slice); }));
    const std::span<float> values = image.values({slice, slice + 1});
    if (nearest != slice && std::ranges::max(values) == 0) {
      std::ranges::copy(image.values({nearest, nearest + 1}), values.begin());
    }
  }
}

/// The volume on the solved slices. Past the grid, a slice that it does not cover repeats the one before. If that faces
/// a row, whose counts it must be free to explain, it is at least `least`.
Aligned on_solved_slices(const FilePath& file, const Volume& volume, const Job& job, float least) {
  Aligned all = align(file, volume, job.grid, job.slices, {}, job.scan().checks);
  const auto continue_from = [&](Index slice, Index before) {
    const std::span<float> shares = all.coverage->values(within({slice, slice + 1}, job.slices));
    const bool is_measured = !runs_within(job.measured, {slice, slice + 1}).empty();
    if (std::ranges::max(shares) < 0.999F) {
      std::ranges::transform(all.image.values(within({before, before + 1}, job.slices)),
                             all.image.values(within({slice, slice + 1}, job.slices)).begin(),
                             [&](float value) { return std::max(value, is_measured ? least : 0); });
      std::ranges::fill(shares, 1.0F);
    }
  };
  for (Index step = 1; step < job.slices.size(); ++step) {
    for (const auto& [slice, before] :
         {std::pair{-step, 1 - step}, {job.grid.shape.slices - 1 + step, job.grid.shape.slices - 2 + step}}) {
      if (all.coverage && contains(job.slices, slice)) {
        continue_from(slice, before);
      }
    }
  }
  return all;
}

Volume read_not_negative(const VolumeInput& input, const Job& job, const char* what) {
  const FilePath file = input.name;
  Volume volume = job.scan().read_volume(input);
  const ImageShape shape = volume.image.shape();
  if (const auto bad =
          find_bad<float>(volume.image.values(), [](float value) { return value < 0 || !std::isfinite(value); })) {
    throw InputError(file.string(), ": ", element_name("/image", *bad, {shape.slices, shape.ny, shape.nx}), " is ",
                     volume.image.values()[*bad], ": ", what, " must be finite and not negative");
  }
  compare_studies(file, volume.exam, job.scan().file, job.scan().acquisition().exam, job.scan().checks);
  return volume;
}

}  // namespace

Image read_initial(const VolumeInput& input, const Job& job) {
  const FilePath file = input.name;
  const Volume volume = read_not_negative(input, job, "an initial image");
  const bool calibrated = volume.units == Units::becquerel_per_ml;
  Aligned initial = on_solved_slices(file, volume, job, std::ranges::max(volume.image.values()) / 100);
  if (initial.coverage) {
    fill_uncovered(file, initial.image, *initial.coverage, job.scan().checks);
  }
  if (job.has_coupled_model()) {
    fill_unmeasured(initial.image, runs_within(job.measured, job.slices));
  }
  if (calibrated) {
    scale(initial.image, 1 / job.calibration.scale);
  }
  return std::move(initial.image);
}

Image read_mask(const VolumeInput& input, const Job& job) {
  const FilePath file = input.name;
  Volume volume = read_not_negative(input, job, "a mask");
  for (float& value : volume.image.values()) {
    value = value > 0 ? 1 : 0;
  }
  volume.units = Units::per_cm;  // Like mu, a share does not grow with the voxel's volume.
  Image mask = on_solved_slices(file, volume, job, 1).image;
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
