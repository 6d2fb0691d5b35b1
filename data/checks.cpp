#include "data/checks.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "data/support/side_by_side.hpp"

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

  /// For each thread that is within a task of `in_order`, the calls that have to wait.
  using Calls = std::vector<std::function<void()>>;
  std::map<std::thread::id, Calls*> waiting;

  Calls* own_waiting() {
    const auto found = waiting.find(std::this_thread::get_id());
    return found == waiting.end() ? nullptr : found->second;
  }
};

Checks::Checks(std::vector<Check> accepted, Listener listener) : state_(std::make_shared<State>()) {
  state_->accepted = std::move(accepted);
  state_->listener = std::move(listener);
}

void Checks::say(Level level, const std::string& message) const {
  const std::lock_guard lock(state_->mutex);
  if (State::Calls* calls = state_->own_waiting()) {
    calls->emplace_back([checks = *this, level, message] { checks.say(level, message); });
    return;
  }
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
  if (State::Calls* calls = state_->own_waiting()) {
    calls->emplace_back([checks = *this, finding] { checks.report("", finding); });
    return;
  }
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

void Checks::in_order(Index count, Index at_once, const std::function<void(Index index)>& task) const {
  std::vector<State::Calls> calls(count);
  std::vector<std::exception_ptr> failures(count);
  const auto wait_in = [&](State::Calls* own) {
    const std::lock_guard lock(state_->mutex);
    return std::exchange(state_->waiting[std::this_thread::get_id()], own);
  };
  std::atomic<Index> first_failed = count;
  side_by_side(count, at_once, [&](Index index) {
    State::Calls* outer = wait_in(&calls[index]);
    try {
      if (index < first_failed) {
        task(index);
      }
    } catch (...) {
      failures[index] = std::current_exception();
      first_failed = index;
    }
    wait_in(outer);
  });
  for (Index index = 0; index < count; ++index) {
    std::ranges::for_each(calls[index], [](const auto& call) { call(); });
    if (failures[index]) {
      std::rethrow_exception(failures[index]);
    }
  }
}

std::vector<Finding> Checks::findings() const {
  const std::lock_guard lock(state_->mutex);
  std::vector<Finding> sorted = state_->findings;
  std::ranges::stable_sort(sorted, {}, &Finding::check);
  return sorted;
}

}  // namespace osem
