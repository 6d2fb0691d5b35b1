// What a user can ask for, as plain values. An empty optional means that the files, or a default, decide.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "data/acquisition.hpp"
#include "data/contents.hpp"
#include "data/geometry.hpp"
#include "data/physics/scatter.hpp"
#include "data/support/file_error.hpp"
#include "projector/backend.hpp"
#include "recon/osem.hpp"

namespace osem {

enum class PsfMode { in_plane, full };
enum class Direction { clockwise, counter_clockwise };

/// An energy window, by its number or by an energy within it.
struct WindowChoice {
  std::optional<Index> number{};  ///< From 1, as in DICOM.
  std::optional<double> kev{};
};

/// Which of a file's stacks to take, and what was imaged where the file does not say.
struct StackOptions {
  std::optional<WindowChoice> window{};
  std::optional<Index> time_slot{};  ///< From 1, as in DICOM.
  std::optional<double> energy_kev{};
  std::optional<Modality> modality{};
};

/// Each replaces what the scan says.
struct GeometryOptions {
  std::optional<double> bin_size_mm{};
  std::optional<double> slice_size_mm{};
  std::optional<double> radius_mm{};
  std::optional<double> start_angle_deg{};
  std::optional<double> arc_deg{};
  std::optional<Direction> direction{};
  std::optional<double> centre_bin{};
};

/// At most one of the first four gives the detector's response.
struct ResponseOptions {
  std::optional<GaussianResponse> psf{};
  std::optional<std::string> collimator{};
  std::optional<Holes> holes{};
  std::optional<FilePath> measured{};
  std::optional<double> intrinsic_fwhm_mm{};
  std::optional<PsfMode> mode{};
};

struct AttenuationOptions {
  std::optional<FilePath> mu{};
  std::optional<FilePath> ct{};
  std::optional<Point> shift_mm{};
  bool none = false;  ///< The user says that nothing attenuates.

  [[nodiscard]] bool given() const { return mu || ct; }
};

/// The model: tables from a file or from the scan's geometry, and the factors on them that are the patient's or the
/// scan's own.
struct SystemOptions {
  std::optional<FilePath> tables{};
  ResponseOptions response{};
  std::optional<GridSize> size{};
  std::optional<double> voxel_size_mm{};
  GeometryOptions geometry{};
  AttenuationOptions attenuation{};
};

/// Which detector rows are within the crystal.
struct RowChoice {
  enum class Kind { detect, all, given };
  Kind kind = Kind::detect;
  Range rows{};
};

enum class ScatterChoice { automatic, none };
using ScatterSource = std::variant<ScatterChoice, ScatterMethod, FilePath>;
/// One of the scan's own windows, or a scan that holds just that window.
using ScatterWindow = std::variant<WindowChoice, FilePath>;

struct ScatterOptions {
  ScatterSource source = ScatterChoice::automatic;
  std::vector<ScatterWindow> windows{};  ///< The lower, then the upper.
  std::optional<double> dew_factor{};
  std::optional<double> smoothing_fwhm_mm{};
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
  std::optional<FilePath> initial{};
  Algorithm algorithm = Algorithm::osem;
  std::optional<PriorKind> prior{};
  std::optional<double> beta{};
  std::optional<double> gamma{};
  std::optional<double> relaxation{};
  std::optional<FilePath> mask{};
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
  bool no_mpi = false;
};

/// All that decides a reconstruction.
struct JobOptions {
  FilePath scan{};
  std::optional<Range> slices{};
  StackOptions stack{};
  SystemOptions system{};
  std::optional<RowChoice> active_rows{};
  bool keep_unmeasured = false;
  ScatterOptions scatter{};
  CalibrationOptions calibration{};
  AlgorithmOptions algorithm{};
  BackendOptions running{};
  std::vector<Check> accepted{};        ///< Their refusals become warnings.
  std::optional<double> sensitivity{};  ///< Of this photopeak, against the others.
  /// The words of each flag that may be given once for each photopeak. The fields above hold the first peak's.
  std::map<std::string, std::vector<std::string>> peak_words{};
};

struct ImageOutputOptions {
  std::optional<FilePath> image{};
  std::optional<FilePath> preview{};
  bool force = false;
};

/// The paths that are there.
inline std::vector<FilePath> given_paths(std::initializer_list<std::optional<FilePath>> paths) {
  std::vector<FilePath> given;
  for (const std::optional<FilePath>& path : paths) {
    if (path) {
      given.push_back(*path);
    }
  }
  return given;
}

/// The files that the model is made from, and some others.
inline std::vector<FilePath> input_files(const SystemOptions& options,
                                         std::initializer_list<std::optional<FilePath>> others) {
  std::vector<FilePath> files =
      given_paths({options.tables, options.response.measured, options.attenuation.mu, options.attenuation.ct});
  for (const FilePath& other : given_paths(others)) {
    files.push_back(other);
  }
  return files;
}

template <class T>
std::optional<T> either(const std::optional<T>& first, const std::optional<T>& second) {
  return first ? first : second;
}

}  // namespace osem
