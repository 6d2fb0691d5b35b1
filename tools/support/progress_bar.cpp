#include "tools/support/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "tools/support/log.hpp"

namespace osem {

std::string clock_text(double seconds) {
  constexpr long sixty = 60;
  const long whole = std::lround(seconds);
  const auto two_digits = [](long value) { return fmt::format("{:02}", value); };
  const long minutes = whole / sixty;
  return text(minutes < sixty ? text(minutes) : text(minutes / sixty, ":", two_digits(minutes % sixty)), ":",
              two_digits(whole % sixty));
}

ProgressBar::ProgressBar() : enabled_(isatty(STDERR_FILENO) != 0 && log::shows(Level::info)) {}

ProgressBar::~ProgressBar() { log::status(""); }

Advance ProgressBar::advance() {
  return [this](double share) {
    done_ += share;
    draw();
  };
}

void ProgressBar::skip(double share) { skipped_ += share; }

double ProgressBar::seconds_left() const {
  return done_ > 0 ? since_start_.seconds() * std::max(0.0, 1 - done_ - skipped_) / done_ : 0;
}

void ProgressBar::draw() {
  constexpr double redraw_seconds = 0.1;
  if (!enabled_ || done_ <= 0) {
    return;
  }
  const std::lock_guard lock(drawing_);
  if (since_drawn_.seconds() < redraw_seconds) {
    return;
  }
  constexpr int width = 30;
  constexpr int percent = 100;
  const double fraction = std::clamp(done_ + skipped_, 0.0, 1.0);
  const auto filled = static_cast<int>(fraction * width);
  log::status(text("[", std::string(filled, '#'), std::string(width - filled, '.'), "] ",
                   static_cast<int>(fraction * percent), "%, ", clock_text(seconds_left()), " left"));
  since_drawn_ = {};
}

}  // namespace osem
