#include "data/moment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>

#include "data/support/error.hpp"

namespace osem {
namespace {

constexpr Index sixty = 60;
constexpr Index day_s = 24 * sixty * sixty;

std::string without_separators(std::string_view stamp, std::string_view separators) {
  std::string kept(stamp);
  std::erase_if(kept, [&](char letter) { return separators.find(letter) != std::string_view::npos; });
  return kept;
}

/// The number in a field of a date or a time; 0 if the text ends before it, and -1 if it is no number.
template <class Number>
Number stamp_field(std::string_view stamp, std::size_t start, std::size_t digits) {
  const std::string_view part = stamp.substr(std::min(start, stamp.size()), digits);
  Number value = 0;
  const char* last = part.data() + part.size();
  return std::from_chars(part.data(), last, value).ptr == last ? value : -1;
}

std::optional<Index> day_from(const std::string& date) {
  const int year = stamp_field<int>(date, 0, 4);
  const std::chrono::year_month_day day(std::chrono::year(year), std::chrono::month(stamp_field<int>(date, 4, 2)),
                                        std::chrono::day(stamp_field<int>(date, 6, 2)));
  if (date.size() != 8 || year < 1 || !day.ok()) {
    return std::nullopt;
  }
  return std::chrono::sys_days(day).time_since_epoch().count();
}

std::optional<double> seconds_from(const std::string& time) {
  const auto hour = stamp_field<Index>(time, 0, 2);
  const auto minute = stamp_field<Index>(time, 2, 2);
  const auto second = stamp_field<double>(time, 4, std::string::npos);
  const bool whole_fields = !time.empty() && std::min(time.find('.'), time.size()) % 2 == 0;
  if (!whole_fields || hour < 0 || hour >= 24 || minute < 0 || minute >= sixty || !(second >= 0 && second <= sixty)) {
    return std::nullopt;
  }
  return static_cast<double>((hour * sixty + minute) * sixty) + second;
}

std::string padded(Index number, int digits) { return fmt::format("{:0{}}", number, digits); }

}  // namespace

Moment moment_from(std::string_view date, std::string_view time) {
  return {day_from(without_separators(date, ":.-/ ")), seconds_from(without_separators(time, ": "))};
}

std::string date_text(const Moment& moment, std::string_view separator) {
  if (!moment.day) {
    return {};
  }
  const std::chrono::year_month_day day{std::chrono::sys_days(std::chrono::days(*moment.day))};
  return text(padded(int{day.year()}, 4), separator, padded(unsigned{day.month()}, 2), separator,
              padded(unsigned{day.day()}, 2));
}

std::string time_text(const Moment& moment, std::string_view separator) {
  if (!moment.seconds) {
    return {};
  }
  constexpr Index million = 1'000'000;
  const Index microseconds = std::min<Index>(std::llround(*moment.seconds * million), day_s * million - 1);
  const Index seconds = microseconds / million;
  std::string fraction = text(".", padded(microseconds % million, 6));
  fraction.erase(fraction.find_last_not_of(".0") + 1);
  return text(padded(seconds / sixty / sixty, 2), separator, padded(seconds / sixty % sixty, 2), separator,
              padded(seconds % sixty, 2), fraction);
}

std::string moment_text(const Moment& moment) {
  return text(date_text(moment, "-"), moment.day && moment.seconds ? "T" : "", time_text(moment, ":"));
}

Moment later(Moment moment, double seconds) {
  if (moment.seconds) {
    const double days = std::floor((*moment.seconds + seconds) / day_s);
    *moment.seconds += seconds - days * day_s;
    if (moment.day) {
      *moment.day += std::llround(days);
    }
  }
  return moment;
}

std::optional<double> seconds_between(const Moment& from, const Moment& to) {
  if (!from.seconds || !to.seconds) {
    return std::nullopt;
  }
  const double by_clock = *to.seconds - *from.seconds;
  return from.day && to.day ? by_clock + static_cast<double>((*to.day - *from.day) * day_s)
                            : std::remainder(by_clock, day_s);
}

}  // namespace osem
