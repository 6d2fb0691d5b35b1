// A reconstruction's report: one HTML page that needs no other file and no network.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "data/acquisition.hpp"
#include "data/attributes.hpp"
#include "data/checks.hpp"
#include "data/regions.hpp"
#include "data/support/file_error.hpp"
#include "data/volume_view.hpp"
#include "io/report/fit.hpp"

namespace osem {

struct Timing {
  std::string step;
  double milliseconds = 0;
};

/// What is not given is left off the page.
struct Report {
  VolumeView volume;  ///< Upright, as every reconstruction is.
  // Each of the volume's shape.
  const Image* deviation = nullptr;
  const Image* mu_per_cm = nullptr;
  const Image* labels = nullptr;

  std::optional<RegionTable> regions{};
  std::vector<Acquisition> acquisitions{};  ///< One for each bed.
  std::vector<Fit> fits{};
  Attributes settings{};
  std::vector<std::string> warnings{};
  std::vector<Finding> findings{};
  std::vector<Timing> timings{};
  std::vector<FilePath> files{};  ///< All that were read or written: their names may be the patient's.
  bool identifiers = false;       ///< Whether the page may name the patient, the study, its dates and its files.
  Index tasks_at_once = 1;        ///< Of packing its arrays. It does not change the page.
};

/// Throws InputError if the volumes differ in shape.
std::string report_html(Report report);

}  // namespace osem
