#include "io/report/page_data.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "data/support/parallel.hpp"
#include "io/preview/focus.hpp"
#include "io/report/packing.hpp"

namespace osem::report {
namespace {

using Json = nlohmann::json;

/// Three bed positions of 128 cubed.
constexpr Index most_voxels = Index{3} << 21;

Json to_json(Packed packed) { return {{"base64", std::move(packed.base64)}, {"step", packed.step}}; }
Json to_json(const ImageShape& shape) { return {shape.nx, shape.ny, shape.slices}; }
Json to_json(const Steps& steps) { return {steps.in_slice, steps.in_slice, steps.slices}; }

/// With the top of its colour scale, and the voxel to show first.
Json layer(const Image& whole, const Steps& steps) {
  const Image image = block_means(whole, steps);
  const preview::Focus focus = preview::find_focus(image);
  Json result = to_json(pack_values(image.values(), focus.brightest));
  result["top"] = focus.brightest;
  result["focus"] = {focus.x, focus.y, focus.z};
  return result;
}

Json label_layer(const Image& whole, const Steps& steps) {
  const Image labels = block_middles(whole, steps);
  std::set<float> found;
  for (const float label : labels.values()) {
    if (label > 0) {
      found.insert(label);
    }
  }
  const std::vector<float> sorted(found.begin(), found.end());
  Json result = to_json(pack_labels(labels.values(), sorted));
  result["labels"] = sorted;
  return result;
}

Json volume_data(const Report& report) {
  const VolumeView& volume = report.volume;
  const Steps steps = steps_to_fit(volume.image.shape(), most_voxels);
  const Placement placement = placement_or_centred(volume, report.settings);
  const std::array<const Image*, 4> images{&volume.image, report.deviation, report.mu_per_cm, report.labels};
  std::array<Json, 4> layers;
  parallel_for(std::ssize(images), [&](Index index) {
    if (const Image* image = images[index]) {
      layers[index] = index + 1 < std::ssize(images) ? layer(*image, steps) : label_layer(*image, steps);
    }
  });
  return {{"size", to_json(steps.of(volume.image.shape()))},
          {"wholeSize", to_json(volume.image.shape())},
          {"steps", to_json(steps)},
          {"originMm", placement.origin_mm},
          {"stepsMm", placement.steps_mm},
          {"hasPosition", placement.has_position},
          {"units", find_text(describe(volume.units), "units")},
          {"image", std::move(layers[0])},
          {"deviation", std::move(layers[1])},
          {"mu", std::move(layers[2])},
          {"labels", std::move(layers[3])}};
}

Json fit_data(const Fit& fit) {
  // Up to a million counts a bin, this keeps a residual's error within 1/32 of a standard deviation.
  constexpr float typical_counts = 4096;
  const float typical = std::clamp(std::ranges::max(fit.estimated.values()), 0.0F, typical_counts);
  return {{"size", to_json(fit.measured.shape())},
          {"steps", to_json(fit.steps)},
          {"firstRow", fit.first_row},
          {"measured", to_json(pack_values(fit.measured.values(), 0))},
          {"estimated", to_json(pack_values(fit.estimated.values(), typical))},
          {"logLikelihoods", fit.log_likelihoods}};
}

}  // namespace

std::string page_data(const Report& report) {
  Json fits = Json::array();
  for (const Fit& fit : report.fits) {
    fits.push_back(fit_data(fit));
  }
  return Json{{"volume", volume_data(report)}, {"fits", std::move(fits)}}.dump();
}

}  // namespace osem::report
