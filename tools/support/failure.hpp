// What an exception means to the user.
#pragma once

#include <new>
#include <string>

#include "data/support/error.hpp"
#include "tools/support/log.hpp"

namespace osem {

enum class Exit { success = 0, failure = 1, bad_input = 2 };

struct Failure {
  Exit status;
  std::string message;
};

inline Failure describe_failure(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return {Exit::failure, "out of memory: give a lower --memory-limit, fewer --slices or a smaller grid"};
  }
  return {dynamic_cast<const InputError*>(&error) != nullptr ? Exit::bad_input : Exit::failure,
          log::with_flags(error.what())};
}

}  // namespace osem
