// MPI's default handler ends the whole job on any error, so no call's result is checked.
#include <mpi.h>

#include <algorithm>

#include "recon/run/messenger.hpp"

namespace osem {
namespace {

/// MPI counts in ints.
template <class Byte, class Transfer>
void in_parts(std::span<Byte> bytes, Transfer transfer) {
  constexpr std::size_t most = std::size_t{1} << 30U;
  for (std::size_t start = 0; start < bytes.size(); start += most) {
    transfer(&bytes[start], static_cast<int>(std::min(most, bytes.size() - start)));
  }
}

class MpiMessenger final : public Messenger {
 public:
  MpiMessenger() {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm host = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    const auto ask = [](auto query, MPI_Comm group) {
      int value = 0;
      query(group, &value);
      return value;
    };
    place_ = {ask(MPI_Comm_rank, MPI_COMM_WORLD), ask(MPI_Comm_size, MPI_COMM_WORLD), ask(MPI_Comm_rank, host),
              ask(MPI_Comm_size, host)};
    MPI_Comm_free(&host);
  }
  MpiMessenger(const MpiMessenger&) = delete;
  MpiMessenger& operator=(const MpiMessenger&) = delete;
  ~MpiMessenger() override { MPI_Finalize(); }

  [[nodiscard]] RankPlace place() const override { return place_; }

  void broadcast(std::span<std::byte> bytes) override {
    in_parts(bytes, [](void* part, int size) { MPI_Bcast(part, size, MPI_BYTE, 0, MPI_COMM_WORLD); });
  }

  void send(std::span<const std::byte> bytes) override {
    in_parts(bytes, [](const void* part, int size) { MPI_Send(part, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD); });
  }

  [[nodiscard]] std::optional<Index> sender() override {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
    return found != 0 ? std::optional<Index>(status.MPI_SOURCE) : std::nullopt;
  }

  void receive(Index sender, std::span<std::byte> bytes) override {
    in_parts(bytes, [&](void* part, int size) {
      MPI_Recv(part, size, MPI_BYTE, static_cast<int>(sender), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    });
  }

  void abort(int status) override { MPI_Abort(MPI_COMM_WORLD, status); }

 private:
  RankPlace place_;
};

}  // namespace

Messenger* osem_new_messenger() { return new MpiMessenger; }

}  // namespace osem
