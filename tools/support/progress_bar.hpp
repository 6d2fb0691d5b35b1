// Progress and time left, on one line of a terminal.
#pragma once

#include <atomic>
#include <mutex>
#include <string>

#include "data/support/stopwatch.hpp"
#include "recon/run/progress.hpp"

namespace osem {

/// Such as 1:05 or 2:00:09.
std::string clock_text(double seconds);

/// It draws nothing with --quiet, when standard error is not a terminal, or for a job that ends at once.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// It must not outlive the bar.
  [[nodiscard]] Advance advance();
  /// For work that turns out to be done already, and so says nothing about the speed.
  void skip(double share);
  /// At the speed so far.
  [[nodiscard]] double seconds_left() const;

 private:
  void draw();

  bool enabled_;
  std::atomic<double> done_ = 0;
  std::atomic<double> skipped_ = 0;
  Stopwatch since_start_;
  std::mutex drawing_;
  Stopwatch since_drawn_;
};

}  // namespace osem
