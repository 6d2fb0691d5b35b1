// Who was scanned, when and with what, under the keys of STIR, XMedCon and Siemens.
#pragma once

#include "data/contents.hpp"
#include "io/interfile/header.hpp"

namespace osem::interfile {

/// osem's own comments come before the keys.
Exam describe_exam(const Header& header);

struct TimeFrame {
  double start_s = 0;  ///< From the study's time.
  std::optional<double> duration_s{};
};

TimeFrame read_time_frame(const Header& header);

}  // namespace osem::interfile
