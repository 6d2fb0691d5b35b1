// `osem recon`, for the commands that end by running it.
#pragma once

#include "tools/flags/request.hpp"

namespace osem {

Exit run_recon(const Request& request);

}  // namespace osem
