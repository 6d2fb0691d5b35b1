// From a study to its reconstruction, ready to run: every input but the counts read, and checked against the others.
#pragma once

#include "data/regions.hpp"
#include "recon/model/calibration.hpp"
#include "recon/model/peak.hpp"
#include "recon/results/filter.hpp"

namespace osem {

/// All that a study's time slots share. Slices count from the grid's first.
struct Job {
  std::vector<Peak> peaks{};  ///< Bed by bed.
  PatientGrid grid{};
  Range slices{};  ///< Which are solved. With an axial response they reach past the grid's ends.
  Range kept{};    ///< Which are calibrated and filtered.
  Range saved{};
  std::vector<Range> measured{};  ///< The runs that face active rows.
  std::vector<Range> shown{};     ///< The others are saved as 0: little but noise decides them.
  Calibration calibration{};      ///< For the first photopeak of the first bed, in whose units the image is.
  OsemOptions algorithm{};
  std::optional<Image> initial{};
  std::optional<Image> mask{};
  std::optional<GaussianFilter> filter{};
  std::optional<Regions> regions{};
  Attributes settings{};  ///< To record in an output.

  [[nodiscard]] const Measurement& scan() const { return peaks.front().scan; }
  [[nodiscard]] Index beds() const { return peaks.back().bed + 1; }
  [[nodiscard]] Index subsets() const { return peaks.front().subsets.count(); }
  /// Whether a row counts from more than the one slice.
  [[nodiscard]] bool has_coupled_model() const;
  [[nodiscard]] bool couples_slices() const { return has_coupled_model() || osem::couples_slices(algorithm); }

  /// One time slot's counts for some of the solved slices: a scan for each peak.
  [[nodiscard]] std::vector<Scan> load(Index time_slot, Range piece, Index at_once = 1) const;

  // The steps from a solved image to the one that is saved.
  /// The kept slices of an image of this piece, with those that are not shown set to 0, in the calibration's units.
  [[nodiscard]] Image calibrated(Image image, Range piece) const;
  /// From the kept slices to the saved ones.
  [[nodiscard]] Image filtered(Image image) const;
  [[nodiscard]] Volume placed(Image image) const;

  /// The first photopeak's attenuation on the saved slices, if there is one.
  [[nodiscard]] std::optional<Image> mu_per_cm() const;
};

/// For the beds that open_beds gave. Reports whatever is doubtful, and throws InputError, naming the input, for
/// whatever is wrong.
Job load_job(std::span<const Measurement> scans, const ReconOptions& options, TableCache* cache = nullptr);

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
