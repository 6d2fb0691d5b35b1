// What is to be made of a study, and on what, as plain values. An empty optional leaves it to a default.
#pragma once

#include <cstdint>

#include "data/input.hpp"
#include "projector/backend.hpp"
#include "recon/osem.hpp"

namespace osem {

/// The image's voxels, about the axis of rotation and the middle of the rows.
struct GridOptions {
  std::optional<GridSize> size{};
  std::optional<Index> slices{};
  std::optional<double> voxel_size_mm{};
  std::optional<double> thickness_mm{};  ///< Of a slice.
};

/// The moment to which activity is corrected.
struct DecayTarget {
  enum class Kind { start, injection, given };
  Kind kind = Kind::start;
  Moment moment{};  ///< If given. It may have no date.
};

struct CalibrationOptions {
  std::optional<double> cps_per_mbq{};
  std::optional<double> view_time_s{};
  std::optional<DecayTarget> decay_to{};
  std::optional<double> half_life_hours{};
};

struct AlgorithmOptions {
  std::optional<Index> iterations{};
  std::optional<Index> subsets{};
  std::optional<VolumeInput> initial{};
  Algorithm algorithm = Algorithm::osem;
  std::optional<PriorKind> prior{};
  std::optional<double> beta{};
  std::optional<double> gamma{};
  std::optional<double> relaxation{};
  std::optional<VolumeInput> mask{};
  std::optional<double> stop_change{};
};

/// With neither, the first GPU; or under a launcher, each rank's own.
struct DeviceChoice {
  std::optional<Index> index{};
  bool all = false;
};

struct BackendOptions {
  Backend backend = Backend::automatic;
  std::optional<Index> threads{};
  DeviceChoice device{};
  std::optional<Index> memory_limit{};  ///< In bytes.
  bool is_alone = true;                 ///< Or else other jobs keep the cores busy.

  /// How many beds, windows or outputs may be worked on side by side, each with its own working arrays.
  [[nodiscard]] Index tasks_at_once() const { return memory_limit || !is_alone ? 1 : 6; }
};

/// What is done with the solved image.
struct ResultOptions {
  std::optional<double> filter_fwhm_mm{};
  std::optional<Index> replicates{};  ///< Of a bootstrap, for standard deviations.
  std::optional<std::uint64_t> seed{};
  std::optional<VolumeInput> roi{};   ///< Labels of regions to measure.
  std::optional<Index> save_every{};  ///< Iterations between the images that a callback gets.
  bool likelihoods = false;           ///< Each iteration's, as a message.
  bool evidence = false;              ///< What a report shows beside the image.
};

struct ReconOptions {
  CalibrationOptions calibration{};
  AlgorithmOptions algorithm{};
  GridOptions grid{};
  std::optional<Range> slices{};  ///< Those of the grid that are kept.
  bool keep_unmeasured = false;
  ResultOptions results{};
  std::vector<Check> accepted{};  ///< Their refusals become warnings.
  BackendOptions running{};
};

}  // namespace osem
