#include "data/physics/collimator.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/physics/materials.hpp"
#include "data/support/words.hpp"

namespace osem {
namespace {

using Words = std::vector<std::string>;

struct Preset {
  std::string_view name;    ///< The maker's word comes first.
  std::string_view labels;  ///< What the maker's files call it.
  Holes holes;
  std::string_view models{};  ///< If it is only for some of the maker's cameras, words in their names.
};

/// Dimensions from SIMIND's collimator table. A preset for some cameras comes before the general one. That table's
/// MEGP for the GE 870 may be a typing error, so no label leads to it.
constexpr std::array presets{
    Preset{"siemens-lehr", "lehr", {1.11, 0.16, 24.05}},
    Preset{"siemens-leap", "leap", {1.45, 0.20, 24.05}},
    Preset{"siemens-leuhr", "leuhr", {1.16, 0.13, 35.8}},
    Preset{"siemens-lphr", "lphr", {1.50, 0.20, 35}},
    Preset{"siemens-lehs", "lehs", {2.54, 0.36, 24.05}},
    Preset{"siemens-melp", "melp me megp", {2.94, 1.14, 40.64}},
    Preset{"siemens-he-ecam", "he hegp", {3.40, 2.00, 50.8}, "ecam ip"},
    Preset{"siemens-he", "he hegp", {4.00, 2.00, 59.7}},
    Preset{"ge-lehr", "lehr", {1.50, 0.20, 35}},
    Preset{"ge-legp", "legp", {1.90, 0.20, 35}},
    Preset{"ge-lehrs", "lehrs", {1.43, 0.13, 32}},
    Preset{"ge-leuhr", "leuhr", {1.22, 0.15, 38}},
    Preset{"ge-elegp", "elegp", {2.50, 0.40, 40}},
    Preset{"ge-megp", "megp me", {3.00, 1.05, 58}},
    Preset{"ge-megp-870", "", {3.50, 1.05, 58}},
    Preset{"ge-hegp", "hegp he", {4.00, 1.80, 66}},
    Preset{"ge-wehr", "wehr", {2.26, 0.20, 45}},
    Preset{"ge-mehr", "mehr mehrs", {2.80, 0.90, 40.5}},
    Preset{"philips-lehr", "lehr", {1.22, 0.152, 27}},
    Preset{"philips-legp", "legp", {1.40, 0.18, 24.7}},
    Preset{"philips-chr", "chr", {2.03, 0.152, 48}},
    Preset{"philips-megp", "megp me", {3.40, 0.86, 58.4}},
    Preset{"philips-hegp", "hegp he", {3.81, 1.73, 58.4}},
    Preset{"mediso-lehr", "lehr", {1.50, 0.20, 35}},
    Preset{"mediso-legp", "legp", {1.90, 0.20, 35}},
    Preset{"mediso-lehs", "lehs", {2.50, 0.30, 26}},
    Preset{"mediso-leuhr", "leuhr", {1.20, 0.20, 34}},
    Preset{"mediso-mlegp", "mlegp", {1.90, 0.50, 28}},
    Preset{"mediso-megp", "megp me", {2.50, 1.20, 35}},
    Preset{"mediso-hegp", "hegp he", {3.40, 1.60, 55}},
};

struct Maker {
  std::string_view name;
  std::string_view spellings;
  std::string_view models;          ///< Words in the names of the cameras that take its presets.
  std::string_view other_models{};  ///< Words that rule one of those out.
};

/// Siemens's files call a Symbia "Encore2", and an e.cam "IP2".
constexpr std::array makers{
    Maker{"siemens", "siemens", "symbia intevo encore ecam ip"},
    Maker{"ge", "ge gems gehc general", "infinia discovery tandem optima brivo 670 870", "530 570"},
    Maker{"philips", "philips", "brightview"}, Maker{"mediso", "mediso", "anyscan"}};

bool has_any(const Words& words, std::string_view wanted) {
  return std::ranges::find_first_of(words, words_of(wanted)) != words.end();
}

/// Its words, and each joined to the next: "e.cam" is ecam.
Words model_words(const std::string& model) {
  Words words = words_of(model);
  for (std::size_t index = 1, count = words.size(); index < count; ++index) {
    words.push_back(words[index - 1] + words[index]);
  }
  return words;
}

/// A file with no manufacturer is judged by its camera.
std::optional<Maker> maker_of(const Acquisition& acquisition) {
  const Words manufacturer = words_of(acquisition.manufacturer);
  for (const Maker& maker : makers) {
    if (manufacturer.empty() ? has_any(model_words(acquisition.model), maker.models)
                             : has_any(manufacturer, maker.spellings)) {
      return maker;
    }
  }
  return std::nullopt;
}

/// Its words, and their initials: "Low Energy High Resolution" is LEHR.
Words labels_of(const std::string& collimator_name) {
  Words words = words_of(collimator_name);
  std::string initials;
  for (const std::string& word : words) {
    initials += word.front();
  }
  words.push_back(initials);
  return words;
}

bool is_of(const Preset& preset, std::string_view maker) { return words_of(preset.name).front() == maker; }

std::optional<Collimator> by_label(std::string_view maker, const std::string& model, const Words& labels) {
  for (const Preset& preset : presets) {
    if (is_of(preset, maker) && has_any(labels, preset.labels) &&
        (preset.models.empty() || has_any(model_words(model), preset.models))) {
      return Collimator{preset.holes, std::string(preset.name)};
    }
  }
  return std::nullopt;
}

/// The preset that they are, but for rounding; of several, the maker's own.
Collimator by_holes(const Holes& holes, std::string_view maker) {
  const auto close = [](double one, double other) { return std::abs(one - other) <= 0.01 * other + 0.005; };
  Collimator found{holes};
  for (const Preset& preset : presets) {
    if (close(holes.diameter_mm, preset.holes.diameter_mm) && close(holes.length_mm, preset.holes.length_mm) &&
        (holes.septum_mm == 0 || close(holes.septum_mm, preset.holes.septum_mm)) &&
        (!found.preset || is_of(preset, maker))) {
      found = {preset.holes, std::string(preset.name)};
    }
  }
  return found;
}

double lead_mu_per_mm(double kev) { return mu_per_cm(Material::lead, kev) / 10; }

}  // namespace

std::optional<Holes> find_collimator(std::string_view name) {
  for (const Preset& preset : presets) {
    if (words_of(preset.name) == words_of(name)) {
      return preset.holes;
    }
  }
  return std::nullopt;
}

std::vector<std::string> collimator_names() {
  std::vector<std::string> names(presets.size());
  std::ranges::transform(presets, names.begin(), &Preset::name);
  return names;
}

std::optional<Collimator> identify_collimator(const Acquisition& acquisition) {
  const std::optional<Maker> maker = maker_of(acquisition);
  if (acquisition.holes) {
    return by_holes(*acquisition.holes, maker ? maker->name : "");
  }
  const Words model = model_words(acquisition.model);
  if (!maker || !(model.empty() || has_any(model, maker->models)) || has_any(model, maker->other_models)) {
    return std::nullopt;
  }
  return by_label(maker->name, acquisition.model, labels_of(acquisition.collimator_name));
}

std::optional<std::string> suggest_collimator(const Acquisition& acquisition, std::optional<double> kev) {
  std::optional<Collimator> found = identify_collimator(acquisition);
  const Words labels = labels_of(acquisition.collimator_name);
  if (const std::optional<Maker> maker = maker_of(acquisition); maker && !found) {
    // Siemens names its collimators by numbers.
    const bool is_named = std::ranges::any_of(words_of(acquisition.collimator_name),
                                              [](const std::string& word) { return word.front() > '9'; });
    const Words by_energy{kev < 165.0 ? "lehr" : (kev < 300.0 ? "me" : "he")};
    found = by_label(maker->name, acquisition.model, is_named || !kev ? labels : by_energy);
  } else if (!found && acquisition.manufacturer.empty() && acquisition.model.empty()) {
    // GE's workstations write files that name neither maker nor camera.
    found = by_label(has_any(labels, "melp") ? "siemens" : "ge", "", labels);
  }
  return found ? found->preset : std::nullopt;
}

CollimatorResponse collimator_response(const Holes& holes, double kev, std::optional<double> intrinsic_fwhm_mm) {
  // From the collimator's back to the crystal. It is an assumption.
  constexpr double gap_mm = 6;
  const double penetration_mm = 2 / lead_mu_per_mm(kev);
  const CollimatorResponse response{
      .hole_diameter_mm = holes.diameter_mm,
      .effective_length_mm = holes.length_mm - penetration_mm,
      .intrinsic_fwhm_mm = intrinsic_fwhm_mm ? *intrinsic_fwhm_mm * std::sqrt(140 / kev) : default_intrinsic_fwhm_mm,
      .setback_mm = penetration_mm + gap_mm + interaction_depth_mm(kev)};
  check_response(response);
  return response;
}

double septal_penetration(const Holes& holes, double kev) {
  return std::exp(-lead_mu_per_mm(kev) * holes.length_mm * holes.septum_mm / (2 * holes.diameter_mm + holes.septum_mm));
}

}  // namespace osem
