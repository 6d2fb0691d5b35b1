// The processes that mpirun or srun started to share one command; or just this one.
#pragma once

#include <string>
#include <vector>

#include "data/support/buffer.hpp"
#include "recon/run/messenger.hpp"

namespace osem {

/// The result of one item of work.
struct Parcel {
  Index item = 0;
  std::vector<std::string> words{};  ///< Without zero bytes.
  Buffer<float> values{};
};

class Ranks {
 public:
  /// Alone, without one.
  explicit Ranks(Messenger* messenger = nullptr);

  [[nodiscard]] const RankPlace& place() const { return place_; }
  [[nodiscard]] bool is_first() const { return place_.rank == 0; }

  /// The first rank's words, on every rank.
  [[nodiscard]] std::vector<std::string> broadcast(const std::vector<std::string>& words) const;
  /// To the first rank.
  void send(const Parcel& parcel) const;
  /// A parcel, if one is being sent now.
  [[nodiscard]] std::optional<Parcel> receive() const;

 private:
  Messenger* messenger_;
  RankPlace place_;
};

}  // namespace osem
