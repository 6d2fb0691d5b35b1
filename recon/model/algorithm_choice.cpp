#include "recon/model/algorithm_choice.hpp"

#include "recon/model/setting_words.hpp"

namespace osem {
namespace {

void check_choices(const AlgorithmOptions& options) {
  if (options.algorithm == Algorithm::osem && (options.prior || options.beta || options.gamma)) {
    throw InputError(options.prior  ? "{prior}"
                     : options.beta ? "{beta}"
                                    : "{gamma}",
                     " has no effect with OS-EM: add {algorithm} map, or leave it out");
  }
  if (!options.beta && options.algorithm != Algorithm::osem) {
    throw InputError("a prior needs its weight: give {beta}, such as 0.3 for rdp");
  }
  if (options.gamma && options.prior == PriorKind::quadratic) {
    throw InputError("{gamma} has no effect with {prior} quadratic: leave it out, or give {prior} rdp");
  }
  if (options.relaxation && options.algorithm != Algorithm::bsrem) {
    throw InputError("{relaxation} has no effect without {algorithm} bsrem: add that, or leave it out");
  }
  if (options.subsets && options.algorithm == Algorithm::map) {
    throw InputError("{subsets} has no effect with {algorithm} map, which takes all the views at once: leave it out");
  }
}

}  // namespace

Index bearable_subsets(Index views, double events_per_bin) {
  // A subset whose bins for a voxel are all empty sets it to 0 for good. With this many events, that is rare.
  constexpr double events_per_voxel = 10;
  const Index usual = Subsets::choose(views, std::nullopt, std::nullopt).count();
  const double most = events_per_bin * static_cast<double>(views) / events_per_voxel;
  return most < static_cast<double>(usual) ? std::max<Index>(1, static_cast<Index>(most)) : usual;
}

Index usual_iterations(Index subsets) {
  constexpr Index updates = 100;
  return std::max<Index>(1, (2 * updates + subsets - 1) / (2 * subsets));
}

OsemOptions choose_algorithm(const AlgorithmOptions& options, const VoxelSpacing& spacing) {
  check_choices(options);
  const Index iterations = options.algorithm == Algorithm::map ? usual_map_iterations : OsemOptions{}.iterations;
  OsemOptions chosen{.iterations = options.iterations.value_or(iterations), .algorithm = options.algorithm};
  Prior& prior = chosen.prior;
  prior.kind = options.prior.value_or(prior.kind);
  prior.beta = options.beta.value_or(0);
  prior.gamma = options.gamma.value_or(prior.gamma);
  if (spacing.voxel_size_mm && spacing.slice_size_mm) {
    prior.voxel_size_mm = *spacing.voxel_size_mm;
    prior.slice_size_mm = *spacing.slice_size_mm;
  }
  chosen.relaxation = options.relaxation;
  chosen.stop_change = options.stop_change.value_or(0);
  check_options(chosen);
  return chosen;
}

Attributes algorithm_settings(const OsemOptions& options) {
  Attributes settings{{"algorithm", to_word(options.algorithm)}, {"iterations", options.iterations}};
  if (options.algorithm != Algorithm::osem) {
    settings.insert({{"prior", to_word(options.prior.kind)}, {"beta", options.prior.beta}});
    if (options.prior.kind == PriorKind::rdp) {
      settings["gamma"] = options.prior.gamma;
    }
  }
  if (options.relaxation) {
    settings["relaxation"] = *options.relaxation;
  }
  if (options.stop_change > 0) {
    settings["stop_change"] = options.stop_change;
  }
  return settings;
}

}  // namespace osem
