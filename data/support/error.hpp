// Errors are exceptions whose text is one line: the field, the value and the remedy. A setting is named in braces, as
// in {voxel_size}, so that a front end can put its own name for it there.
#pragma once

#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

namespace osem {

/// Text, a whole number, or a real one to six digits.
struct TextPart {
  explicit TextPart(std::string_view given) : words(given) {}
  explicit TextPart(char letter) : words(1, letter) {}
  explicit TextPart(std::integral auto number) : words(std::to_string(number)) {}
  explicit TextPart(double number);
  std::string words;
};

/// The parts, one after another.
template <class... Parts>
std::string text(const Parts&... parts) {
  std::string all;
  (all.append(TextPart(parts).words), ...);
  return all;
}

/// Bad usage or bad input, which the user can mend. Any other exception is a failure while running.
class InputError : public std::invalid_argument {
 public:
  template <class... Parts>
  explicit InputError(const std::string& start, const Parts&... rest) : std::invalid_argument(text(start, rest...)) {}
};

/// There is no room for this much at once. Smaller pieces may succeed.
class OutOfMemory : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace osem
