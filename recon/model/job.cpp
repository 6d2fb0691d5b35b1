#include "recon/model/job.hpp"

#include <algorithm>

#include "data/resample.hpp"
#include "data/support/side_by_side.hpp"
#include "recon/model/volume_grid.hpp"

namespace osem {

bool Job::has_coupled_model() const {
  return std::ranges::any_of(peaks, [](const Peak& peak) { return peak.cut || peak.tables().couples_slices(); });
}

std::vector<Scan> Job::load(Index time_slot, Range piece, Index at_once) const {
  std::vector<std::optional<Scan>> loaded(peaks.size());
  side_by_side(std::ssize(peaks), at_once,
               [&](Index index) { loaded[index] = peaks[index].load(time_slot, peaks[index].rows(piece)); });
  std::vector<Scan> scans;
  scans.reserve(peaks.size());
  for (std::optional<Scan>& scan : loaded) {
    scans.push_back(std::move(scan).value());
  }
  return scans;
}

Image Job::calibrated(Image image, Range piece) const {
  const Range own = clipped(kept, piece);
  for (Index slice = own.begin; slice < own.end; ++slice) {
    if (std::ranges::none_of(shown, [&](Range run) { return contains(run, slice); })) {
      std::ranges::fill(image.values(within({slice, slice + 1}, piece)), 0.0F);
    }
  }
  image = cut(std::move(image), within(own, piece));
  scale(image, calibration.scale);
  return image;
}

Image Job::filtered(Image image) const {
  if (filter) {
    filter->apply(image, runs_within(shown, kept));
  }
  return cut(std::move(image), within(saved, kept));
}

Volume Job::placed(Image image) const {
  return {std::move(image), grid.cut(saved).placement(), calibration.units, calibration.exam};
}

std::optional<Image> Job::mu_per_cm() const {
  std::optional<Image> map;
  for (const Peak& peak : peaks) {
    const std::optional<Image>& mu = peak.corrections.mu_per_cm;
    if (!mu || peak.number > 0) {
      continue;
    }
    if (!peak.cut) {
      return copy_slices(*mu, within(saved, slices));
    }
    const Cut to{{}, {{{}, {}, {static_cast<double>(saved.begin - slices.begin)}}}};
    Image own = resample(*mu, placement_of(*peak.cut), grid.cut(saved).shape, placement_of(to)).image;
    if (map) {
      std::ranges::transform(own.values(), map->values(), own.values().begin(), std::ranges::max);
    }
    map = std::move(own);
  }
  return map;
}

PieceOptions::PieceOptions(const Job& job, Range slices) : options_(job.algorithm) {
  const auto part = [&](const std::optional<Image>& whole, std::optional<Image>& copy) -> const Image* {
    if (!whole) {
      return nullptr;
    }
    return slices == job.slices ? &*whole : &copy.emplace(copy_slices(*whole, within(slices, job.slices)));
  };
  options_.initial = part(job.initial, initial_);
  options_.mask = part(job.mask, mask_);
}

}  // namespace osem
