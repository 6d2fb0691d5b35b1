// What a job asks of the engine: plans, and memory.
#pragma once

#include "recon/run/run.hpp"

namespace osem {

/// One for each peak.
std::vector<PlanRequest> plan_requests(const Job& job);

Demand demand_of(const Job& job, const ResultOptions& options, const Company& company);

}  // namespace osem
