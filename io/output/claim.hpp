// One process's right to write a file, and to the hidden files beside it in which the work is done.
// A lock keeps other runs away, but some file systems have none, and some have one for each host. So no two claims
// share a temporary file. The lock's file names its holder's, and the next holder removes what a killed one left.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "io/support/descriptor.hpp"

namespace osem {

class Claim {
 public:
  /// Throws InputError if the file is claimed already, and std::system_error if its folder cannot be written.
  explicit Claim(const FilePath& file);
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;
  ~Claim();

  /// For image.h5, .image.h5.osem-PURPOSE. A later run finds it by that name.
  [[nodiscard]] FilePath hidden(const char* purpose) const { return stem_ + purpose; }

  /// This claim's own hidden files, which are removed with it if they are still there.
  enum class Use { output, draft };
  [[nodiscard]] FilePath new_temporary(Use use) const;

 private:
  friend void abandon_claims();
  void remove_files() const;

  std::string stem_;
  std::uint64_t token_;
  std::optional<Descriptor> lock_;
};

/// While it is held, abandon_claims() waits.
std::unique_lock<std::mutex> delay_abandoning();
/// For a process that is about to die of a signal: removes the claims' files, and blocks whoever would make another.
void abandon_claims();

}  // namespace osem
