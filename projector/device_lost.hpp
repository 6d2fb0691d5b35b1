// A fault after which a GPU does no more work for this process.
#pragma once

#include <stdexcept>

namespace osem {

/// Every later call fails too, so whoever has more work should stop, and be started again.
class DeviceLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace osem
