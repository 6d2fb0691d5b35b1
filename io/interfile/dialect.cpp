#include "io/interfile/dialect.hpp"

#include <algorithm>
#include <cmath>

namespace osem::interfile {
namespace {

bool mentions(const Header& header, Header::Keys keys, std::string_view word) {
  return std::ranges::any_of(keys, [&](auto key) { return header.word({key}).find(word) != std::string::npos; });
}

}  // namespace

bool is_from_xmedcon(const Header& header) { return mentions(header, {"conversion program"}, "medcon"); }

bool is_from_gate(const Header& header) { return header.word({"data description"}).starts_with("gatesimulation"); }

bool is_from_simind(const Header& header) {
  return mentions(header, {"originating system", "conversion program", "patient ID"}, "simind") ||
         mentions(header, {"program author", ";program author"}, "ljungberg") ||
         header.has({";# SIMIND: Photon Energy", ";# Non-Uniform Orbit File"});
}

Dialect find_dialect(const Header& header) {
  if (mentions(header, {"conversion program", ";# osem angle_convention"}, "medcon")) {
    return Dialect::xmedcon;
  }
  // Converters for STIR turn the keys that it does not know into comments.
  const bool rewritten = header.has({";program author", ";program version", ";# osem angle_convention"}) &&
                         !header.has({"program author", "program version"});
  return is_from_simind(header) && !rewritten ? Dialect::simind : Dialect::stir;
}

double simind_mm_per_unit(const Header& header) {
  const std::string version = header.word({"program version", ";program version"});
  if (const std::size_t digit = version.find_first_of("0123456789"); digit != std::string::npos) {
    const std::size_t end = version.find_first_not_of("0123456789", digit);
    return to_number(version.substr(digit, end - digit)) < 8.0 ? mm_per_cm : 1;
  }
  // No collimator is thinner than 10 mm, or as thick as 10 cm.
  return header.number({";# Collimator thickness"}).value_or(mm_per_cm) < mm_per_cm ? mm_per_cm : 1;
}

double dicom_angle_deg(double start_angle_deg, Dialect dialect) {
  const double angle = dialect == Dialect::xmedcon  ? 180 - start_angle_deg
                       : dialect == Dialect::simind ? 180 + start_angle_deg
                                                    : start_angle_deg;
  return angle - 360 * std::floor(angle / 360);
}

}  // namespace osem::interfile
