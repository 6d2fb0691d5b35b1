// The images that a reconstruction is given: where to start, and where it may be other than 0.
#pragma once

#include "recon/model/job.hpp"

namespace osem {

/// Each gives the slices that the job solves, going on unchanged past the grid's ends, and throws InputError, naming
/// the file, if the volume will not do.
Image read_initial(const VolumeInput& input, const Job& job);
Image read_mask(const VolumeInput& input, const Job& job);

}  // namespace osem
