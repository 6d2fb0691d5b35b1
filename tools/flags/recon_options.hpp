// All that `osem recon` can be asked.
#pragma once

#include <cstdint>

#include "tools/flags/command.hpp"
#include "recon/model/study.hpp"

namespace osem {

/// What is done with the solved image.
struct ResultOptions {
  std::optional<double> filter_fwhm_mm{};
  std::optional<Index> replicates{};
  std::optional<std::uint64_t> seed{};
  std::optional<FilePath> roi{};
};

struct ReconOutputOptions : ImageOutputOptions {
  std::optional<FilePath> roi_csv{};
  std::optional<FilePath> report{};
  bool report_identifiers = false;
  std::optional<Index> save_every{};
  bool identifiers = false;

  [[nodiscard]] bool names_in_report() const { return identifiers || report_identifiers; }
};

struct ReconOptions {
  std::vector<FilePath> scans{};  ///< One for each bed position.
  JobOptions job{};               ///< Its own scan is not used.
  ResultOptions results{};
  ReconOutputOptions output{};
  std::vector<GivenFlag> given{};
};

/// The scans, and the flags that decide the result; not those of the outputs.
void add_recon_flags(Flags& flags, ReconOptions& options, const char* scans_help);
/// -o and the other outputs of one reconstruction.
void add_recon_output_flags(Flags& flags, ReconOutputOptions& options, bool required);
void add_identifiers_flag(Flags& flags, bool& identifiers);
/// That, and --report-identifiers.
void add_identifiers_flags(Flags& flags, ReconOutputOptions& options);

/// Throws InputError if flags contradict each other, whatever the files hold.
void check_options(const ReconOptions& options);

/// Every file that is read.
std::vector<FilePath> input_files(const ReconOptions& options);

}  // namespace osem
