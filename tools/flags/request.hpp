// What a command is asked, in the library's own types, and the flags that fill it. Commands share those that fit them.
#pragma once

#include "tools/flags/command.hpp"

namespace osem {

struct OutputOptions {
  std::optional<FilePath> image{};
  std::optional<FilePath> preview{};
  bool force = false;
  bool identifiers = false;
  std::optional<FilePath> roi_csv{};
  std::optional<FilePath> report{};
  bool report_identifiers = false;

  [[nodiscard]] bool names_in_report() const { return identifiers || report_identifiers; }
};

struct Request {
  Study study{};
  ReconOptions options{};
  OutputOptions output{};
  bool no_mpi = false;
  std::vector<GivenFlag> given{};
};

/// Throws InputError if the flags of a reconstruction contradict each other, whatever the files hold.
void check_request(const Request& request);

/// The library's options, with what the outputs and the log need of it.
ReconOptions options_for_outputs(const Request& request);

std::vector<FilePath> given_paths(std::initializer_list<std::optional<FilePath>> paths);
/// Every file that is read.
std::vector<FilePath> input_files(const Request& request);

/// For commands that make no image of their own grid or of several photopeaks, and for those that do.
enum class Scope { projection, reconstruction };

void add_scan_argument(Flags& flags, Study& study);
void add_like_flag(Flags& flags, Study& study, const char* help);
void add_slices_flag(Flags& flags, std::optional<Range>& slices);
void add_stack_choice_flags(Flags& flags, Study& study, Scope scope = Scope::projection);  ///< --window, --time-slot
void add_accept_flag(Flags& flags, std::vector<Check>& accepted);
void add_force_flag(Flags& flags, bool& force);
void add_identifiers_flag(Flags& flags, bool& identifiers);
/// That, and --report-identifiers.
void add_identifiers_flags(Flags& flags, OutputOptions& options);
/// -o, --preview and --force. Unless the image is `required`, leaving out -o saves none.
void add_image_output_flags(Flags& flags, OutputOptions& options, bool required);
/// Those, and the other outputs of one reconstruction.
void add_recon_output_flags(Flags& flags, Request& request, bool required);

// Each of these starts a new group in the help.
void add_geometry_flags(Flags& flags, GeometryOptions& options);
void add_backend_flags(Flags& flags, BackendOptions& options);
/// What was imaged, the response, the grid and the geometry.
void add_building_flags(Flags& flags, Request& request, Scope scope = Scope::projection);
/// Those, --tables, attenuation and the active rows.
void add_model_flags(Flags& flags, Request& request, Scope scope = Scope::projection);
/// All that decides the solved image, but for its scans.
void add_job_flags(Flags& flags, Request& request);
/// Those, the scans, and what is done with the image.
void add_recon_flags(Flags& flags, Request& request, const char* scans_help);

}  // namespace osem
