// From `algorithm` and its flags to the solver's options.
#pragma once

#include "recon/model/recon_options.hpp"

namespace osem {

/// The default subsets for tables from geometry: a sixteenth of the views, or fewer if the counts are sparse.
Index bearable_subsets(Index views, double events_per_bin);
/// Their default iterations, which make about 100 updates.
Index usual_iterations(Index subsets);

/// Without the initial image and the mask. Throws InputError if a flag is missing, or could change nothing.
OsemOptions choose_algorithm(const AlgorithmOptions& options, const VoxelSpacing& spacing);

/// To record in an output.
Attributes algorithm_settings(const OsemOptions& options);

}  // namespace osem
