// The kinds of data that osem reads from Interfile, and their parts. docs/interfile.md lists the keys of each.
#pragma once

#include "data/contents.hpp"
#include "io/interfile/header.hpp"

namespace osem::interfile {

struct StoredScan {
  ScanHeader header;
  bool by_view = true;     ///< Each window is [views, slices, bins], and not [slices, views, bins].
  bool mirrored = false;   ///< The bins are stored from the last to the first.
  bool backwards = false;  ///< So are the rows.
};

StoredScan describe_spect(const Header& header);
/// Sinograms as STIR writes them.
StoredScan describe_pet(const Header& header);

ImageShape volume_shape(const Header& header);
Volume load_volume(const Header& header);

/// osem's comment in a file without a position whose slices or rows it reversed, to put the head first for STIR.
inline constexpr const char* backwards_key = ";# stored backwards";

/// Fills in the angles and radii of a scan whose shape, windows and heads are set, with notes and findings.
void read_orbit(const Header& header, ScanHeader& scan);
/// The same for its views' durations and starts. The heads count at once.
void read_times(const Header& header, ScanHeader& scan);

/// osem's comments, with a value for each view.
inline constexpr const char* durations_key = ";# view durations (sec)";
inline constexpr const char* starts_key = ";# view starts (sec)";

/// The gantry's axes in the patient, if the header gives them. A turn gets a finding that passed, and a word that is
/// not understood a warning.
std::optional<Directions> read_gantry(const Header& header, std::vector<Finding>& findings);

/// Turns a scan's angles, bins and rows from the gantry's axes to the patient's.
void turn_to_patient(const Header& header, StoredScan& scan);

/// osem's own comments come before the keys.
Exam describe_exam(const Header& header);

struct TimeFrame {
  double start_s = 0;  ///< From the study's time.
  std::optional<double> duration_s{};
};

TimeFrame read_time_frame(const Header& header);

}  // namespace osem::interfile
