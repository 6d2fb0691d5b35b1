#include "tools/model/attenuation_input.hpp"

#include <algorithm>

#include "data/ct.hpp"
#include "tools/flags/values.hpp"
#include "tools/log.hpp"

namespace osem {
namespace {

/// Above lung's and a couch's, and below fat's, at any energy that is imaged.
constexpr float tissue_mu_per_cm = 0.06F;

void convert_ct(Volume& volume, double kev) {
  constexpr float below_any_tissue_but_lung = -300;
  const auto [lowest, highest] = std::ranges::minmax(volume.image.values());
  if (volume.units == Units::per_cm || (volume.units != Units::hounsfield && lowest > below_any_tissue_but_lung)) {
    throw InputError("its values are from ", lowest, " to ", highest,
                     ", but in a CT air is -1000 HU: ", "give a mu map with --mu, or rescale the CT to HU");
  }
  volume.image = hounsfield_to_mu(std::move(volume.image), kev);
}

void check_mu(const FilePath& file, Volume& volume) {
  if (volume.units == Units::hounsfield) {
    throw InputError("is a CT in HU, but --mu takes 1/cm: give it with --ct");
  }
  check_mu_units(volume.image);
  const std::span<float> values = volume.image.values();
  const auto is_negative = [](float value) { return value < 0; };
  if (const Index negatives = std::ranges::count_if(values, is_negative); negatives > 0) {
    log::warning(file.string(), ": ", negatives, " negative values of mu were set to 0");
    std::ranges::replace_if(values, is_negative, 0.0F);
  }
}

/// How many voxels of these slices the volume misses, although their neighbour is tissue.
Index count_cut_voxels(const Image& mu, const Image& coverage, Range slices) {
  const ImageShape& shape = mu.shape();
  const auto is_tissue = [&](Index z, Index y, Index x) {
    return z >= 0 && z < shape.slices && y >= 0 && y < shape.ny && x >= 0 && x < shape.nx &&
           mu.at(z, y, x) > tissue_mu_per_cm * coverage.at(z, y, x) && coverage.at(z, y, x) >= 0.5F;
  };
  Index count = 0;
  for (Index z = slices.begin; z < slices.end; ++z) {
    for (Index y = 0; y < shape.ny; ++y) {
      for (Index x = 0; x < shape.nx; ++x) {
        if (coverage.at(z, y, x) < 0.5F &&
            (is_tissue(z - 1, y, x) || is_tissue(z + 1, y, x) || is_tissue(z, y - 1, x) || is_tissue(z, y + 1, x) ||
             is_tissue(z, y, x - 1) || is_tissue(z, y, x + 1))) {
          ++count;
        }
      }
    }
  }
  return count;
}

void check_coverage(const FilePath& file, const Aligned& mu, Range slices, Range active_rows) {
  if (std::ranges::max(mu.image.values()) <= 0) {
    log::warning(file.string(), ": holds only air on the grid, so it does not cover the body and attenuates nothing");
    return;
  }
  const Range imaged =
      within({std::max(slices.begin, active_rows.begin), std::min(slices.end, active_rows.end)}, slices);
  if (!mu.coverage || count_cut_voxels(mu.image, *mu.coverage, imaged) == 0) {
    return;
  }
  Index missed = 0;
  for (Index z = imaged.begin; z < imaged.end; ++z) {
    missed += std::ranges::max(mu.coverage->values({z, z + 1})) < 0.5F ? 1 : 0;
  }
  log::warning(
      file.string(), ": does not cover the body: ",
      missed > 0 ? text("it misses ", missed, " of the ", imaged.size(), " imaged slices") : "tissue reaches its side",
      "; what lies beyond is taken as air, so activity there and nearby comes out too low");
}

}  // namespace

MuMap load_mu(const AttenuationOptions& options, const ScanSource& scan, const PatientGrid& grid, Range slices,
              Range active_rows, const ScanGeometry& /*geometry*/) {
  if (options.mu && options.ct) {
    throw InputError("--mu and --ct each give the attenuation: leave out one of the two");
  }
  const FilePath file = either(options.mu, options.ct).value_or(FilePath());
  const double kev = options.ct ? scan.energy_kev_for("--ct") : 0;
  Attributes settings{{options.ct ? "ct" : "mu", file.string()}};
  Volume volume = scan.inputs.read_volume(file);
  about_file(file, [&] {
    check_finite(volume.image);
    options.ct ? convert_ct(volume, kev) : check_mu(file, volume);
  });
  volume.units = Units::per_cm;
  if (options.ct) {
    log::info(file.string(), ": converted from HU to mu at ", kev, " keV");
    settings["energy_kev"] = kev;
  }
  if (options.shift_mm) {
    settings["mu_shift_mm"] = to_word(*options.shift_mm);
  }
  compare_frames(file, volume.study, scan.file, scan.acquisition().study);
  Aligned mu = align(file, std::move(volume), grid, slices, options.shift_mm);
  check_coverage(file, mu, slices, active_rows);
  return {std::move(mu.image), std::move(settings)};
}

}  // namespace osem
