#include "recon/model/response_choice.hpp"

#include <fmt/core.h>

#include <cmath>

#include "data/physics/collimator.hpp"
#include "recon/model/setting_words.hpp"

namespace osem {
namespace {

constexpr double quoted_depth_mm = 100;

/// On a camera for small animals, tenths of a mm are real lengths.
bool is_small(const Measurement& scan) {
  constexpr double narrowest_clinical_mm = 180;
  const std::optional<double>& bin_mm = scan.header.geometry.bin_size_mm;
  return bin_mm && *bin_mm < 2 && *bin_mm * static_cast<double>(scan.header.shape.bins) < narrowest_clinical_mm;
}

void check_lengths(const ResponseOptions& options, const Measurement& scan) {
  const auto refuse = [&](const char* setting, const auto& value, const char* usual) {
    scan.checks.report("", refusal(Check::response, setting, " is ", value, ", but ", usual, ": give mm, not cm"));
  };
  const bool small = is_small(scan) && !options.collimator;
  if (const auto& fwhm_mm = options.intrinsic_fwhm_mm; fwhm_mm && (*fwhm_mm < (small ? 0.2 : 1) || *fwhm_mm > 15)) {
    refuse("{intrinsic_fwhm}", *fwhm_mm, "a clinical crystal's is 2 to 5 mm");
  }
  if (const auto& holes = options.holes;
      holes && ((holes->diameter_mm < 0.7 && holes->length_mm < (small ? 4 : 9)) || holes->diameter_mm > 10 ||
                holes->septum_mm > 2 * holes->diameter_mm)) {
    refuse("{holes}", to_word(*holes),
           "a clinical collimator's are 1 to 4 mm wide and 24 to 66 mm long, with thinner septa");
  }
  // With no slope, a narrow Gaussian stands for no collimator at all.
  const bool is_clinical = scan.header.geometry.bin_size_mm && !small;
  if (const auto& psf = scan.peak.psf;
      psf && is_clinical && psf->slope > 0 && psf->sigma0_mm > 0 && psf->sigma0_mm < 0.35) {
    refuse("{psf}'s sigma0", psf->sigma0_mm, "a clinical camera's is 1 to 3 mm");
  }
}

std::string name_of(const Collimator& collimator) {
  return collimator.preset.value_or("holes of " + to_word(collimator.holes) + " mm");
}

void check_energy(const Collimator& collimator, const Measurement& scan) {
  // A collimator is made for 5 % or less, and I-123 on a low-energy one is a little over.
  constexpr double most_penetration = 0.08;
  for (const PhotonLine& line : scan.lines()) {
    const double share = septal_penetration(collimator.holes, line.kev);
    if (collimator.holes.septum_mm > 0 && line.yield > 0.2 && share > most_penetration) {
      scan.report(doubt(Check::response, "at ", line.kev, " keV, ", std::lround(100 * share),
                        " % of the photons cross a septum of ", name_of(collimator),
                        ", which the response leaves out: check that this was the collimator"));
      return;
    }
  }
}

/// Compares a typed collimator with the file's own.
void check_against_file(const Collimator& typed, double kev, const Measurement& scan) {
  const std::optional<Collimator> own = identify_collimator(scan.acquisition());
  if (!own) {
    return;
  }
  const double typed_mm = collimator_response(typed.holes, kev).fwhm_mm(quoted_depth_mm);
  const double own_mm = collimator_response(own->holes, kev).fwhm_mm(quoted_depth_mm);
  scan.report(std::abs(typed_mm / own_mm - 1) < 0.02
                  ? passed(Check::response, "the collimator agrees with the file's, ", name_of(*own))
                  : doubt(Check::response, "was taken with ", name_of(*own), ", whose FWHM at 100 mm is ",
                          fmt::format("{:.1f}", own_mm), " mm, but ", name_of(typed), " is followed, with ",
                          fmt::format("{:.1f}", typed_mm), " mm"));
}

/// `setting` is the one that gave the collimator; with none, it is the file's own.
ChosenResponse from_holes(const Collimator& collimator, const std::optional<std::string>& setting,
                          const ResponseOptions& options, const Measurement& scan) {
  if (setting && scan.modality() == Modality::pet) {
    throw InputError(scan.file.string(), ": is PET, which has no collimator: in place of ", *setting,
                     ", give {psf} SIGMA_MM,0");
  }
  const double kev = scan.energy_kev_for(setting.value_or("its collimator (unless {collimator} none)"));
  const CollimatorResponse response = collimator_response(
      collimator.holes, kev, either(options.intrinsic_fwhm_mm, scan.acquisition().intrinsic_fwhm_mm));
  scan.checks.note("response: ", name_of(collimator), " at ", kev, " keV, ",
                   fmt::format("{:.1f}", response.fwhm_mm(quoted_depth_mm)), " mm FWHM at 100 mm",
                   setting ? "" : ", as the file says ({collimator} none leaves it out)");
  if (setting) {
    check_against_file(collimator, kev, scan);
  } else {
    scan.report(passed(Check::response, "the file identifies ", name_of(collimator)));
  }
  check_energy(collimator, scan);
  ChosenResponse chosen{.response = response,
                        .settings{{"holes_mm", to_word(collimator.holes)},
                                  {"energy_kev", kev},
                                  {"intrinsic_fwhm_at_energy_mm", response.intrinsic_fwhm_mm}}};
  if (collimator.preset) {
    chosen.settings["collimator"] = *collimator.preset;
  }
  return chosen;
}

ChosenResponse in_plane_response(const ResponseOptions& options, const Measurement& scan) {
  const bool declined = options.collimator == "none";
  if (options.collimator && !declined) {
    const std::optional<Holes> holes = find_collimator(*options.collimator);
    if (!holes) {
      throw InputError("{collimator} is '", *options.collimator, "', which is no preset: give {holes} instead");
    }
    return from_holes({*holes, options.collimator}, "{collimator}", options, scan);
  }
  if (options.holes) {
    return from_holes({*options.holes}, "{holes}", options, scan);
  }
  if (!declined && !scan.peak.psf && !scan.peak.measured_lsf && scan.modality() != Modality::pet) {
    if (const std::optional<Collimator> own = identify_collimator(scan.acquisition())) {
      return from_holes(*own, std::nullopt, options, scan);
    }
  }
  if (options.intrinsic_fwhm_mm) {
    throw InputError("{intrinsic_fwhm} has no effect without a collimator: give {collimator} NAME or {holes}, or ",
                     "leave it out");
  }
  if (scan.peak.psf) {
    return {.response = *scan.peak.psf,
            .settings{{"psf_sigma0_mm", scan.peak.psf->sigma0_mm}, {"psf_slope", scan.peak.psf->slope}}};
  }
  if (scan.peak.measured_lsf) {
    return {.response = scan.peak.measured_lsf->read(), .settings{{"measured_lsf", scan.peak.measured_lsf->name}}};
  }
  return {.declined = declined};
}

}  // namespace

std::vector<std::string> response_settings(const Study& study, const Photopeak& peak) {
  const ResponseOptions& options = study.response;
  std::vector<std::string> names;
  for (const auto& [name, given] : {std::pair{"{psf}", peak.psf.has_value()},
                                    {"{collimator}", options.collimator.has_value()},
                                    {"{holes}", options.holes.has_value()},
                                    {"{measured_lsf}", peak.measured_lsf.has_value()},
                                    {"{intrinsic_fwhm}", options.intrinsic_fwhm_mm.has_value()},
                                    {"{psf_mode}", options.psf_mode.has_value()}}) {
    if (given) {
      names.emplace_back(name);
    }
  }
  return names;
}

ChosenResponse choose_response(const Measurement& scan) {
  const ResponseOptions& options = scan.study.response;
  const std::vector<std::string> sources = response_settings({.response{options.collimator, options.holes}}, scan.peak);
  if (sources.size() > 1) {
    throw InputError(sources[0], " and ", sources[1], " each give the detector's response: leave out one of the two");
  }
  check_lengths(options, scan);
  ChosenResponse chosen = in_plane_response(options, scan);
  if (chosen.response) {
    chosen.axial = options.psf_mode != PsfMode::in_plane;
    chosen.settings["psf_mode"] = to_word(options.psf_mode.value_or(PsfMode::full));
  }
  return chosen;
}

std::optional<std::string> suggest_response(const Measurement& scan) {
  if (const std::optional<std::string> preset = suggest_collimator(scan.acquisition(), scan.energy_kev())) {
    return "{collimator} " + *preset;
  }
  const std::optional<Holes>& holes = scan.acquisition().holes;
  return holes ? std::optional("{holes} " + to_word(*holes)) : std::nullopt;
}

}  // namespace osem
