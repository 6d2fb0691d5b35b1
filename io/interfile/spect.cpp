
#include "data/metadata.hpp"
#include "data/support/limits.hpp"
#include "data/support/validity.hpp"
#include "io/interfile/dialect.hpp"
#include "io/interfile/kinds.hpp"

namespace osem::interfile {
namespace {

void check_parallel_holes(const Header& header) {
  const auto holds = [](const std::string& words, const char* word) { return words.find(word) != std::string::npos; };
  for (const Entry& entry : header.entries()) {
    const std::string value = plain(entry.value);
    const bool is_comment = entry.key.starts_with(';') && !entry.key.starts_with(";#");
    if (is_comment || value.empty() || value == "none" || value == "n" || to_number(value).value_or(1) <= 0) {
      continue;
    }
    const std::string words = entry.key + (holds(entry.key, "collimator") ? value : "");
    for (const auto& [word, kind] : {std::pair{"pinhole", "pinhole"},
                                     {"fanbeam", "fan-beam"},
                                     {"fan-beam", "fan-beam"},
                                     {"conebeam", "cone-beam"},
                                     {"cone-beam", "cone-beam"},
                                     {"converging", "converging"},
                                     {"diverging", "diverging"},
                                     {"focallength", "fan-beam or cone-beam"}}) {
      if (holds(words, word)) {
        throw InputError("holds ", kind, " data (`", entry.name, "` is ", entry.value,
                         "): osem reconstructs only parallel-hole scans");
      }
    }
  }
}

std::vector<EnergyWindow> read_windows(const Header& header) {
  const Index count = header.whole({"number of energy windows"}, 1);
  check_count("energy windows", count, 1000);
  std::vector<EnergyWindow> windows;
  for (Index number = 1; number <= count; ++number) {
    // With one window the index may be missing, and SIMIND puts the key in a comment.
    const auto level = [&](const char* side) {
      const std::string key = text("energy window ", side, " level");
      const std::string indexed = text(key, " [", number, "]");
      if (count > 1) {
        return header.number({indexed});
      }
      return is_from_simind(header) ? header.number({indexed, key, ";" + key, ";#" + key})
                                    : header.number({indexed, key});
    };
    windows.push_back({header.value({text("energy window [", number, "]")})});
    if (const auto lower = level("lower"), upper = level("upper"); lower >= 0.0 && upper > lower) {
      windows.back().ranges.push_back({*lower, *upper});
    }
  }
  return windows;
}

void read_simind_camera(const Header& header, Acquisition& acquisition) {
  const double mm_per_unit = simind_mm_per_unit(header).value_or(0);  // Lengths in no known unit are left out.
  const auto length_mm = [&](const char* key) { return mm_per_unit * header.number({key}).value_or(0); };
  const Holes holes{length_mm(";# Collimator hole diameter"), length_mm(";# Collimator hole septa"),
                    length_mm(";# Collimator thickness")};
  if (holes.diameter_mm > 0 && holes.length_mm > 0) {
    acquisition.holes = holes;
  }
  if (const double fwhm_mm = length_mm(";# Intrinsic FWHM for the camera"); fwhm_mm > 0) {
    acquisition.intrinsic_fwhm_mm = fwhm_mm;
  }
  if (header.has({";# Collimator"})) {
    acquisition.collimator_name = header.value({";# Collimator"});
  }
}

Acquisition read_acquisition(const Header& header) {
  const Attributes own = header.own_attributes();
  Acquisition acquisition = find_acquisition(own);
  acquisition.modality = Modality::spect;
  acquisition.exam = describe_exam(header);
  acquisition.time_slots = 1;
  acquisition.slot_shares.clear();
  acquisition.heads = header.whole({"number of detector heads"}, 1);
  check_count("detector heads", acquisition.heads, limits::views);
  if (std::vector<EnergyWindow> windows = read_windows(header);
      !own.contains("energy_windows") || windows.size() != acquisition.windows.size()) {
    acquisition.windows = std::move(windows);
  }
  read_simind_camera(header, acquisition);
  if (own.empty()) {
    // STIR's own projections have neither a camera nor energies.
    acquisition.from_scanner = find_dialect(header) != Dialect::stir || !acquisition.windows[0].ranges.empty();
  }
  return acquisition;
}

}  // namespace

StoredScan describe_spect(const Header& header) {
  check_parallel_holes(header);
  ScanHeader scan{.shape{}, .acquisition = read_acquisition(header)};
  Index& heads = scan.acquisition.heads;
  const Index windows = std::ssize(scan.acquisition.windows);
  const Index projections = header.whole({"number of projections"});
  check_count("projections", projections, limits::views);
  const Index images = header.whole({"total number of images"}, windows * heads * projections);
  const Index heads_at_once = heads > 1 ? heads : find_acquisition(header.own_attributes()).heads;
  if (heads > 1 && images == windows * projections && header.all("start angle").size() <= 1) {
    scan.notes.push_back(
        text("the ", projections, " projections are those of all ", heads, " heads, and are read as one orbit"));
    heads = 1;
  }
  if (images != windows * heads * projections) {
    throw InputError("`total number of images` is ", images, " but ", windows, " energy windows x ", heads, " heads x ",
                     projections, " projections are ", windows * heads * projections, ": mend the header");
  }
  scan.shape = {header.whole({"matrix size [2]"}), heads * projections, header.whole({"matrix size [1]"})};
  check_shape(scan.shape);
  scan.geometry.bin_size_mm = header.length({"scaling factor (mm/pixel) [1]"});
  scan.geometry.slice_size_mm = header.length({"scaling factor (mm/pixel) [2]"});
  scan.geometry.centre_bin = find_number(header.own_attributes(), "centre_bin");
  if (header.has({";# Collimator thickness"}) && !simind_mm_per_unit(header)) {
    scan.findings.push_back(doubt(Check::header,
                                  "it has no `program version` to say whether SIMIND's lengths are cm or ",
                                  "mm, so its collimator is not used, and a `Radius` is read in mm: add that line"));
  }
  read_orbit(header, scan);
  heads = scan.shape.views % heads_at_once == 0 ? heads_at_once : heads;
  read_times(header, scan);
  return {scan};
}

}  // namespace osem::interfile
