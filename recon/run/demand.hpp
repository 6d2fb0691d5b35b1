// What a job asks of the engine: a plan, and memory.
#pragma once

#include "recon/model/job.hpp"
#include "recon/run/engine.hpp"

namespace osem {

PlanRequest plan_request(const Job& job);

/// For one bed of the options'. With `whole_image`, the finished image is in memory even if it is solved in pieces.
Demand demand_of(const Job& job, const ReconOptions& options, bool whole_image);

}  // namespace osem
