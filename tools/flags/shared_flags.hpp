// The flags that are the same in every command that they fit.
#pragma once

#include "tools/flags/command.hpp"
#include "tools/flags/values.hpp"
#include "recon/model/study.hpp"

namespace osem {

void add_scan_argument(Flags& flags, FilePath& scan);
void add_slices_flag(Flags& flags, std::optional<Range>& slices);
void add_rows_flag(Flags& flags, std::optional<RowChoice>& rows);
void add_stack_choice_flags(Flags& flags, StackOptions& options);  ///< --window and --time-slot.
void add_accept_flag(Flags& flags, std::vector<Check>& accepted);
void add_force_flag(Flags& flags, bool& force);
/// -o, --preview and --force. Unless the image is `required`, leaving out -o saves none.
void add_image_output_flags(Flags& flags, ImageOutputOptions& options, bool required);

/// Each of these starts a new group in the help.
void add_stack_flags(Flags& flags, StackOptions& options);
void add_geometry_flags(Flags& flags, GeometryOptions& options);
void add_building_flags(Flags& flags, SystemOptions& options);  ///< The response, the grid and the geometry.
void add_system_flags(Flags& flags, SystemOptions& options);    ///< Those, --tables and attenuation.
void add_backend_flags(Flags& flags, BackendOptions& options);
void add_model_flags(Flags& flags, JobOptions& options);  ///< All that may differ between photopeaks.
void add_job_flags(Flags& flags, JobOptions& options);    ///< All that decides a scan's image.

/// --memory-limit and --no-mpi, after the back end's.
void add_scaling_flags(Flags& flags, BackendOptions& options);

}  // namespace osem
