// From options to the reconstruction of one scan, ready to run: every input but the counts read, and checked against
// the others.
#pragma once

#include "tools/model/calibration.hpp"
#include "tools/model/corrections.hpp"
#include "tools/model/scatter_input.hpp"

namespace osem {

/// One energy window, and its model.
struct Peak {
  Measurement source;
  System system;
  Corrections corrections;
  ScatterInput scatter;
};

/// All that a scan's time slots share.
struct Job {
  std::vector<Peak> peaks;
  Range slices;  ///< Which are solved, by the file's rows. With an axial response they reach past its ends.
  Range kept;    ///< Which are saved: fewer, if some were asked for and they are coupled.
  Range active_rows;
  Range shown;              ///< The others are saved as 0: they face dead rows, so little but noise decides them.
  Calibration calibration;  ///< For the first peak, in whose units the image is.
  Tables tables;            ///< With the views of each peak in turn.
  Subsets subsets;
  OsemOptions algorithm;
  std::optional<Image> initial{};
  std::optional<Image> mask{};
  Attributes settings{};  ///< To record in an output.

  [[nodiscard]] const Measurement& source() const { return peaks.front().source; }
  [[nodiscard]] const PatientGrid& grid() const { return peaks.front().system.grid; }
  [[nodiscard]] bool couples_slices() const { return tables.couples_slices() || osem::couples_slices(algorithm); }
};

/// Logs a warning for whatever is doubtful. Throws InputError, naming the file, for whatever is wrong.
/// `first_start` is that of the earliest bed, if there are others.
Job load_job(const JobOptions& options, const Measurement& source, TableCache* cache = nullptr,
             const std::optional<Moment>& first_start = {});

/// One time slot's counts for some of the job's slices, with the corrections.
Scan load_scan(const Peak& peak, Index time_slot, Range slices);
Scan load_scan(const Job& job, Index time_slot, Range slices);
/// What a bootstrap of all the job's slices needs besides.
ScatterWindows load_windows(const Job& job, Index time_slot);

/// The job's algorithm, for some of its slices.
class PieceOptions {
 public:
  PieceOptions(const Job& job, Range slices);
  PieceOptions(const PieceOptions&) = delete;
  PieceOptions& operator=(const PieceOptions&) = delete;
  ~PieceOptions() = default;

  /// They point into this and the job.
  [[nodiscard]] const OsemOptions& get() const { return options_; }

 private:
  std::optional<Image> initial_;
  std::optional<Image> mask_;
  OsemOptions options_;
};

}  // namespace osem
