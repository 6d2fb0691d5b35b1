#include "io/report/page_data.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "data/support/side_by_side.hpp"
#include "data/support/words.hpp"
#include "io/preview/focus.hpp"
#include "io/report/packing.hpp"

namespace osem::report {
namespace {

using Json = nlohmann::json;

/// Three bed positions of 128 cubed.
constexpr Index most_voxels = Index{3} << 21;

/// The text of an object that is not empty, with more members that are text already. The library would take longer to
/// check megabytes of base64 than they take to make.
std::string object_text(const Json& object, std::initializer_list<std::pair<std::string_view, std::string_view>> more) {
  std::string whole = object.dump();
  whole.pop_back();
  for (const auto& [name, value] : more) {
    whole.append(",\"").append(name).append("\":").append(value);
  }
  whole += '}';
  return whole;
}

std::string packed_text(const Packed& packed, Json beside = Json::object()) {
  beside["step"] = packed.step;
  return object_text(beside, {{"base64", '"' + packed.base64 + '"'}});
}

Json to_json(const ImageShape& shape) { return {shape.nx, shape.ny, shape.slices}; }
Json to_json(const Steps& steps) { return {steps.in_slice, steps.in_slice, steps.slices}; }

/// With the top of its colour scale, and the voxel to show first.
std::string layer(const Image& whole, const Steps& steps) {
  const Image image = block_means(whole, steps);
  const preview::Focus focus = preview::find_focus(image);
  return packed_text(pack_values(image.values(), focus.brightest),
                     {{"top", focus.brightest}, {"focus", {focus.x, focus.y, focus.z}}});
}

std::string label_layer(const Image& whole, const Steps& steps) {
  const Image labels = block_middles(whole, steps);
  std::set<float> found;
  for (const float label : labels.values()) {
    if (label > 0) {
      found.insert(label);
    }
  }
  const std::vector<float> sorted(found.begin(), found.end());
  return packed_text(pack_labels(labels.values(), sorted), {{"labels", sorted}});
}

std::string volume_data(const Report& report) {
  const VolumeView& volume = report.volume;
  const Steps steps = steps_to_fit(volume.image.shape(), most_voxels);
  const Placement placement = placement_or_centred(volume, report.settings);
  const std::array<const Image*, 4> images{&volume.image, report.deviation, report.mu_per_cm, report.labels};
  std::array<std::string, 4> layers{"null", "null", "null", "null"};
  side_by_side(std::ssize(images), std::ssize(images), [&](Index index) {
    if (const Image* image = images[index]) {
      layers[index] = index + 1 < std::ssize(images) ? layer(*image, steps) : label_layer(*image, steps);
    }
  });
  return object_text({{"size", to_json(steps.of(volume.image.shape()))},
                      {"wholeSize", to_json(volume.image.shape())},
                      {"steps", to_json(steps)},
                      {"originMm", placement.origin_mm},
                      {"stepsMm", placement.steps_mm},
                      {"hasPosition", placement.has_position},
                      {"units", find_text(describe(volume.units), "units")}},
                     {{"image", layers[0]}, {"deviation", layers[1]}, {"mu", layers[2]}, {"labels", layers[3]}});
}

std::string fit_data(const Fit& fit) {
  // Up to a million counts a bin, this keeps a residual's error within 1/32 of a standard deviation.
  constexpr float typical_counts = 4096;
  const float typical = std::clamp(std::ranges::max(fit.estimated.values()), 0.0F, typical_counts);
  return object_text({{"size", to_json(fit.measured.shape())},
                      {"steps", to_json(fit.steps)},
                      {"firstRow", fit.first_row},
                      {"logLikelihoods", fit.log_likelihoods}},
                     {{"measured", packed_text(pack_values(fit.measured.values(), 0))},
                      {"estimated", packed_text(pack_values(fit.estimated.values(), typical))}});
}

}  // namespace

std::string page_data(const Report& report) {
  std::future<std::string> volume = started([&] { return volume_data(report); }, report.tasks_at_once > 1);
  std::vector<std::string> fits(report.fits.size());
  side_by_side(std::ssize(fits), report.tasks_at_once,
               [&](Index index) { fits[index] = fit_data(report.fits[index]); });
  return R"({"volume":)" + volume.get() + R"(,"fits":[)" + joined(fits, ",") + "]}";
}

}  // namespace osem::report
