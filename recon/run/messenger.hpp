// What osem needs of MPI. It is in a library of its own, which is loaded only under a launcher.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "data/support/index.hpp"

namespace osem {

/// This process among the others.
struct RankPlace {
  Index rank = 0;
  Index ranks = 1;
  Index rank_on_host = 0;
  Index ranks_on_host = 1;
};

/// Only the thread that made it may call it.
class Messenger {
 public:
  /// Waits for the other ranks.
  virtual ~Messenger() = default;

  [[nodiscard]] virtual RankPlace place() const = 0;
  /// From rank 0 to all. Every rank gives the same size.
  virtual void broadcast(std::span<std::byte> bytes) = 0;
  /// To rank 0, which must receive the same size.
  virtual void send(std::span<const std::byte> bytes) = 0;
  /// A rank that is sending, if there is one now.
  [[nodiscard]] virtual std::optional<Index> sender() = 0;
  virtual void receive(Index sender, std::span<std::byte> bytes) = 0;
  /// Ends every rank, with this exit status.
  virtual void abort(int status) = 0;
};

/// The library's one entry point. The caller owns the result.
extern "C" Messenger* osem_new_messenger();

}  // namespace osem
