#include "data/checks.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <set>

namespace osem {
namespace {

constexpr std::array named_checks{NamedCheck{Check::header, "header"},
                                  NamedCheck{Check::dataset_names, "dataset-names"},
                                  NamedCheck{Check::raw_type, "raw-type"},
                                  NamedCheck{Check::angles, "angles"},
                                  NamedCheck{Check::orbit, "orbit"},
                                  NamedCheck{Check::pixel_size, "pixel-size"},
                                  NamedCheck{Check::position, "position"},
                                  NamedCheck{Check::time, "time"},
                                  NamedCheck{Check::response, "response"},
                                  NamedCheck{Check::attenuation, "attenuation"},
                                  NamedCheck{Check::tables, "tables"},
                                  NamedCheck{Check::mu_units, "mu-units"},
                                  NamedCheck{Check::ct_units, "ct-units"},
                                  NamedCheck{Check::patient, "patient"},
                                  NamedCheck{Check::frame_of_reference, "frame-of-reference"},
                                  NamedCheck{Check::coverage, "coverage"},
                                  NamedCheck{Check::regions, "regions"},
                                  NamedCheck{Check::lossy, "lossy"},
                                  NamedCheck{Check::negative_counts, "negative-counts"},
                                  NamedCheck{Check::saturation, "saturation"},
                                  NamedCheck{Check::dead_views, "dead-views"},
                                  NamedCheck{Check::active_rows, "active-rows"},
                                  NamedCheck{Check::scatter, "scatter"},
                                  NamedCheck{Check::centre, "centre"},
                                  NamedCheck{Check::opposite_views, "opposite-views"},
                                  NamedCheck{Check::motion, "motion"},
                                  NamedCheck{Check::fit, "fit"},
                                  NamedCheck{Check::convergence, "convergence"}};

}  // namespace

std::span<const NamedCheck> all_checks() { return named_checks; }

std::string_view check_name(Check check) { return std::ranges::find(named_checks, check, &NamedCheck::check)->name; }

struct Checks::State {
  std::vector<Check> accepted;
  Listener listener;
  std::recursive_mutex mutex;
  std::vector<std::string> warnings;
  std::vector<Finding> findings;
  std::set<std::string> noted;  ///< Several beds would each say the same.
};

Checks::Checks(std::vector<Check> accepted, Listener listener) : state_(std::make_shared<State>()) {
  state_->accepted = std::move(accepted);
  state_->listener = std::move(listener);
}

void Checks::say(Level level, const std::string& message) const {
  const std::lock_guard lock(state_->mutex);
  if (level == Level::warning) {
    state_->warnings.push_back(message);
  }
  if (state_->listener && (level != Level::info || state_->noted.insert(message).second)) {
    state_->listener(level, message);
  }
}

std::vector<std::string> Checks::warnings() const {
  const std::lock_guard lock(state_->mutex);
  return state_->warnings;
}

void Checks::report(const std::string& subject, Finding finding) const {
  const std::string_view name = check_name(finding.check);
  if (finding.verdict != Verdict::passed && !subject.empty()) {
    finding.words = text(subject, ": ", finding.words);
  }
  if (finding.verdict == Verdict::refusal) {
    if (std::ranges::count(state_->accepted, finding.check) == 0) {
      throw InputError(finding.words, " [if it is as meant: {accept} ", name, "]");
    }
    finding.verdict = Verdict::accepted;
  }
  const std::lock_guard lock(state_->mutex);
  if (std::ranges::count(state_->findings, finding.words, &Finding::words) > 0) {
    return;
  }
  state_->findings.push_back(finding);
  if (finding.verdict != Verdict::passed) {
    say(Level::warning, text(finding.words, " [", name, finding.verdict == Verdict::accepted ? ", accepted]" : "]"));
  }
}

void Checks::report(const std::string& subject, std::span<const Finding> findings) const {
  for (const Finding& finding : findings) {
    report(subject, finding);
  }
}

std::vector<Finding> Checks::findings() const {
  const std::lock_guard lock(state_->mutex);
  std::vector<Finding> sorted = state_->findings;
  std::ranges::stable_sort(sorted, {}, &Finding::check);
  return sorted;
}

}  // namespace osem
