// Dates and times by the scanner's clock.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/support/index.hpp"

namespace osem {

/// A file may give either part alone, or neither.
struct Moment {
  std::optional<Index> day{};       ///< From 1 January 1970.
  std::optional<double> seconds{};  ///< From that day's midnight.

  bool operator==(const Moment&) const = default;
};

/// From YYYYMMDD and HH[MM[SS[.F]]], with or without separators. A part that is no date, or no time, is unknown.
Moment moment_from(std::string_view date, std::string_view time);

/// YYYYMMDD, and HHMMSS with any fraction. Each is empty if unknown, and takes a separator between its fields.
std::string date_text(const Moment& moment, std::string_view separator = "");
std::string time_text(const Moment& moment, std::string_view separator = "");

/// Such as 2024-05-17T09:30:00, or the part that is known.
std::string moment_text(const Moment& moment);

/// The date moves with midnight. A moment with no time stays as it is.
Moment later(Moment moment, double seconds);

/// Nothing if a time is unknown. If a date is, the two are taken to be within 12 hours of each other.
std::optional<double> seconds_between(const Moment& from, const Moment& to);

}  // namespace osem
