// Comparing scans' counts with an estimate of them. Dead bins, and views that are in no subset, are left out.
#pragma once

#include <span>
#include <vector>

#include "data/scan.hpp"
#include "projector/operator.hpp"

namespace osem {

/// sum(y)
double total_counts(const Operator& model, std::span<const ScanSpans> scans);

/// For each slice, the counts that activity has to explain in the rows that face it: sum(y - additive), less twice
/// the Poisson noise of the additive term, so that a slice with nothing but background owes none.
std::vector<double> net_counts(const Operator& model, std::span<const ScanSpans> scans);

/// sum(y log(e) - e) with e = A x + additive. Like OS-EM's ratio, it leaves out the bins where e is at most 1e-10.
double log_likelihood(Operator& model, std::span<const ScanSpans> scans, const Array& x);

}  // namespace osem
