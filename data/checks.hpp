// The named checks of a study. Each looks for one way in which an image could be plausible and wrong.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "data/support/error.hpp"
#include "data/support/index.hpp"

namespace osem {

enum class Check {
  // What the scan's file says.
  header,
  dataset_names,
  raw_type,
  angles,
  orbit,
  pixel_size,
  position,
  time,
  // What the user says.
  response,
  attenuation,
  tables,
  // Other volumes.
  mu_units,
  ct_units,
  patient,
  frame_of_reference,
  coverage,
  regions,
  // The counts.
  lossy,
  negative_counts,
  saturation,
  dead_views,
  active_rows,
  scatter,
  centre,
  opposite_views,
  motion,
  // The image.
  fit,
  convergence,
};

struct NamedCheck {
  Check check;
  std::string_view name;  ///< Such as "mu-units".
};

/// In the order of the enumeration.
std::span<const NamedCheck> all_checks();
std::string_view check_name(Check check);

enum class Verdict {
  passed,
  warning,   ///< The input is ambiguous, or has a flaw of small or unknown effect.
  accepted,  ///< A refusal that the user overruled.
  refusal,   ///< The input cannot give a right image.
};

/// What a check found. The words give the figure and, unless it passed, the remedy.
struct Finding {
  Check check;
  Verdict verdict;
  std::string words;
};

template <class... Parts>
Finding passed(Check check, const Parts&... parts) {
  return {check, Verdict::passed, text(parts...)};
}

template <class... Parts>
Finding doubt(Check check, const Parts&... parts) {
  return {check, Verdict::warning, text(parts...)};
}

template <class... Parts>
Finding refusal(Check check, const Parts&... parts) {
  return {check, Verdict::refusal, text(parts...)};
}

enum class Level { detail, info, warning, error };

/// Gets a run's messages, one line each, on any thread.
using Listener = std::function<void(Level level, const std::string& message)>;

/// Where one run's findings, and its notes of what it chose, go. Copies share them, and any thread may add one.
class Checks {
 public:
  /// The listener gets each warning, and each refusal of an accepted check, once.
  explicit Checks(std::vector<Check> accepted = {}, Listener listener = {});

  void say(Level level, const std::string& message) const;
  template <class... Parts>
  void note(const Parts&... parts) const {
    say(Level::info, text(parts...));
  }
  template <class... Parts>
  void detail(const Parts&... parts) const {
    say(Level::detail, text(parts...));
  }

  /// `subject` is the file that was checked, or empty. Throws InputError for a refusal that is not accepted.
  void report(const std::string& subject, Finding finding) const;
  void report(const std::string& subject, std::span<const Finding> findings) const;

  /// As `side_by_side`; but what the tasks say and report comes out afterwards, on this thread and in their order.
  void in_order(Index count, Index at_once, const std::function<void(Index index)>& task) const;

  /// So far, in the order of their checks. The words start with the subject, unless the check passed.
  [[nodiscard]] std::vector<Finding> findings() const;
  /// So far, as they were said.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace osem
