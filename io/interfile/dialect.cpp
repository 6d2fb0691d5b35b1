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

std::optional<double> simind_mm_per_unit(const Header& header) {
  for (const std::string& word : words_of(header.value({"program version", ";program version"}))) {
    if (const std::optional<double> version = to_number(word)) {
      return *version < 8 ? mm_per_cm : 1;
    }
  }
  return std::nullopt;
}

double dicom_angle_deg(double start_angle_deg, Dialect dialect) {
  const double angle = dialect == Dialect::xmedcon  ? 180 - start_angle_deg
                       : dialect == Dialect::simind ? 180 + start_angle_deg
                                                    : start_angle_deg;
  return angle - 360 * std::floor(angle / 360);
}

}  // namespace osem::interfile
