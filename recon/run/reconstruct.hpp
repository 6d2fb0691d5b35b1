// The whole job: from a study to calibrated images, with the defaults and the checks of `osem recon`.
#pragma once

#include "data/regions.hpp"
#include "recon/model/recon_options.hpp"
#include "recon/model/study.hpp"

namespace osem {

/// One photopeak of one bed, beside what the image explains of it.
struct Explained {
  std::string name;  ///< Such as "bed 1, 187.2-228.8 keV".
  Scan scan;
  Buffer<float> projected;  ///< Without the additive term.
  Tables tables;
  Index first_row = 0;
};

/// What a report shows beside the image.
struct Evidence {
  std::vector<Explained> scans{};
  std::vector<double> log_likelihoods{};    ///< For each iteration.
  std::vector<Acquisition> acquisitions{};  ///< One for each bed.
  std::optional<Image> mu_per_cm{};
  std::optional<Image> labels{};
};

/// Of one time slot.
struct Result {
  Volume volume;
  Attributes settings{};  ///< How it was made, with its warnings.
  std::optional<Image> deviation{};
  std::optional<RegionTable> regions{};
  std::vector<Finding> findings{};
  Evidence evidence{};  ///< Only if it was asked for.
};

/// Any may be left out. An exception that one throws ends the job.
struct Callbacks {
  Listener on_message{};
  /// Is told each further share of the work that is done, on any thread. The shares add up to 1.
  std::function<void(double share)> on_progress{};
  /// Gets the image of every `save_every`th iteration. Time slots count from 0.
  std::function<void(Index time_slot, Index iteration, const Result& so_far)> on_iteration{};
  /// For a stack that is too large to solve at once: gets each piece as it is finished, calibrated but not filtered.
  std::function<void(Index time_slot, Range slices, std::span<const float> values)> on_piece{};
};

/// One result for each time slot. Throws InputError, naming the input and the remedy, if it cannot give a right image.
std::vector<Result> reconstruct(const Study& study, const ReconOptions& options = {}, const Callbacks& callbacks = {});

}  // namespace osem
