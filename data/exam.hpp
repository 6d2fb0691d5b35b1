// Who was scanned, when and with what. It passes from a scan to its image, as far as the formats can hold it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "data/moment.hpp"

namespace osem {

/// What was injected, as far as the file says.
struct Tracer {
  std::string nuclide{};  ///< Such as "Tc-99m" or "Lu-177".
  std::optional<double> half_life_s{};
  Moment injection{};                    ///< Its date is unknown unless the file gives it.
  std::optional<double> activity_mbq{};  ///< At the injection.
  std::string pharmaceutical{};
};

struct Exam {
  Moment start{};                 ///< Of the acquisition. The views' times count from it.
  std::vector<Tracer> tracers{};  ///< An image has only the one that it shows.
  /// If the values are corrected for decay, the moment that they are corrected to. With no time, that is the start.
  std::optional<Moment> corrected_to{};
  std::string frame_of_reference{};
  std::optional<double> tube_kvp{};  ///< Of a CT.
  /// Other DICOM attributes that a derived object keeps, by keyword, in UTF-8.
  std::map<std::string, std::string> dicom{};
  /// It stems from a DICOM or Interfile file, whose path may be the patient's name.
  bool is_clinical = false;

  /// The first tracer's, or empty.
  [[nodiscard]] std::string nuclide() const { return tracers.empty() ? "" : tracers.front().nuclide; }
};

}  // namespace osem
