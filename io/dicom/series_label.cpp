// The number and description by which a viewer lists an image's series.
#include <algorithm>

#include "data/metadata.hpp"
#include "data/support/error.hpp"
#include "io/dicom/exam.hpp"
#include "io/dicom/settings.hpp"
#include "io/support/hash.hpp"

namespace osem::dicom {
namespace {

constexpr std::size_t longest_description = 64;

/// At most that many bytes, and no part of a character.
std::string shortened(std::string words, std::size_t bytes) {
  while (bytes > 0 && bytes < words.size() && (static_cast<unsigned char>(words[bytes]) & 0xC0) == 0x80) {
    --bytes;
  }
  words.resize(std::min(bytes, words.size()));
  return words;
}

/// Such as "osem 126-154 keV AC SC".
std::string describe_run(const Attributes& settings) {
  std::string words = "osem";
  if (const std::string energies = find_text(settings, "window_energies"); !energies.empty()) {
    words += text(" ", shortened(energies, 24));
  }
  words += text(was_applied(settings, "attenuation") ? " AC" : "", was_applied(settings, "scatter") ? " SC" : "");
  const std::optional<double> iteration = find_number(settings, "iterations_run");
  if (iteration && iteration != find_number(settings, "iterations")) {
    words += text(" iter ", *iteration);
  }
  return words + (find_text(settings, "content") == "standard deviation" ? " std" : "");
}

/// Without what an earlier osem added.
std::string describe_source(const Exam& exam) {
  const std::string own = kept_text(exam, DCM_SeriesDescription);
  const std::string words = own.empty() ? kept_text(exam, DCM_ImageID) : own;
  return words.starts_with("osem") ? "" : words.substr(0, words.find(", osem"));
}

}  // namespace

bool was_applied(const Attributes& settings, const std::string& correction) {
  return settings.contains(correction) && find_text(settings, correction) != "none";
}

void write_series_label(const Item& root, const Exam& exam, const Attributes& settings) {
  const std::string run = describe_run(settings);
  const double slot = find_number(settings, "time_slot").value_or(0);
  const std::string own = shortened(run + (slot > 0 ? text(" slot ", slot) : ""), longest_description - 2);
  const std::string source = shortened(describe_source(exam), longest_description - 2 - own.size());
  const std::string description = source + (source.empty() ? "" : ", ") + own;
  const std::string caveat = ", for research only";
  root.set(DCM_SeriesDescription,
           description.size() + caveat.size() <= longest_description ? description + caveat : description);
  root.set(DCM_DerivationDescription, "Made by osem" + caveat);

  const std::string hash = hash_text(json_text(describe(exam)) + run + find_text(settings, "fingerprint"));
  const unsigned long number = 10'000 + std::stoul(hash.substr(0, 7), nullptr, 16) % 90'000;
  root.set(DCM_SeriesNumber, text(100 * number + static_cast<unsigned long>(std::clamp(slot, 0.0, 99.0))));
}

}  // namespace osem::dicom
