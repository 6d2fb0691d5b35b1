// What was measured, and how, as plain values. An empty optional means that the scan, or a default, decides.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "data/input.hpp"
#include "data/physics/response.hpp"
#include "data/physics/scatter.hpp"

namespace osem {

enum class PsfMode { in_plane, full };
enum class Direction { clockwise, counter_clockwise };

/// An energy window, by its number or by an energy within it.
struct WindowChoice {
  std::optional<Index> number{};  ///< From 1, as in DICOM.
  std::optional<double> kev{};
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

/// With a photopeak's `psf` and `measured_lsf`, at most one gives the detector's response.
struct ResponseOptions {
  std::optional<std::string> collimator{};  ///< A preset's name, or "none".
  std::optional<Holes> holes{};
  std::optional<double> intrinsic_fwhm_mm{};
  std::optional<PsfMode> psf_mode{};
};

/// Which detector rows are within the crystal.
struct RowChoice {
  enum class Kind { detect, all, given };
  Kind kind = Kind::detect;
  Range rows{};
};

enum class ScatterChoice { automatic, none };
using ScatterSource = std::variant<ScatterChoice, ScatterMethod, ScanInput>;
/// One of the scan's own windows, or a scan that holds just that window.
using ScatterWindow = std::variant<WindowChoice, ScanInput>;

/// One energy window, and what may differ from one to the next.
struct Photopeak {
  std::optional<WindowChoice> window{};
  std::optional<double> energy_kev{};
  std::optional<double> sensitivity{};  ///< Against the other photopeaks'.
  std::optional<TablesInput> tables{};
  std::optional<GaussianResponse> psf{};
  std::optional<Input<Response>> measured_lsf{};
  std::optional<VolumeInput> mu{};  ///< In 1/cm.
  ScatterSource scatter = ScatterChoice::automatic;
  std::vector<ScatterWindow> scatter_windows{};  ///< The lower, then the upper.
  std::optional<double> scatter_factor{};
};

struct Study {
  std::vector<ScanInput> beds{};  ///< A scan for each bed position.
  std::optional<VolumeInput> ct{};
  std::optional<Point> mu_shift_mm{};
  bool in_air = false;  ///< Nothing attenuates, so calibration needs no map.
  std::vector<Photopeak> photopeaks{1};
  std::optional<Index> time_slot{};  ///< From 1, as in DICOM.
  std::optional<Modality> modality{};
  std::optional<RowChoice> active_rows{};
  std::optional<double> scatter_smoothing_mm{};
  GeometryOptions geometry{};
  ResponseOptions response{};
};

template <class T>
std::optional<T> either(const std::optional<T>& first, const std::optional<T>& second) {
  return first ? first : second;
}

}  // namespace osem
