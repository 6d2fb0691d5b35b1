#include "tools/mpi/launch.hpp"

#include <dlfcn.h>

#include <filesystem>
#include <thread>

#include "tools/support/failure.hpp"

namespace osem {
namespace {

/// As Open MPI, MPICH and Intel MPI, or srun say it. A batch script of Slurm's has none of these.
Index launched_ranks() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(name)) {
      return std::atol(value);
    }
  }
  return 1;
}

std::unique_ptr<Messenger> load_messenger(Index launched) {
  const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
  std::string cause = "this osem was built without MPI";
  for (const char* place : {"libosem_mpi.so", "../lib/osem/libosem_mpi.so"}) {
    if (!exists(folder / place)) {
      continue;
    }
    // Open MPI's own plug-ins look for its symbols among the global ones.
    if (void* library = dlopen((folder / place).c_str(), RTLD_NOW | RTLD_GLOBAL)) {
      const auto make = reinterpret_cast<decltype(&osem_new_messenger)>(dlsym(library, "osem_new_messenger"));
      return std::unique_ptr<Messenger>(make());
    }
    cause = text("MPI cannot be loaded (", dlerror(), ")");
  }
  throw InputError(text(launched), " ranks were started, but ", cause,
                   ": build it with MPI, or give each process its own work and --no-mpi");
}

}  // namespace

void with_ranks(bool use_mpi, const std::function<void(const Ranks&)>& work) {
  const Index launched = use_mpi ? launched_ranks() : 1;
  if (launched <= 1) {
    work(Ranks());
    return;
  }
  const std::unique_ptr<Messenger> messenger = load_messenger(launched);
  const Ranks ranks(messenger.get());
  try {
    if (ranks.place().ranks != launched) {
      throw InputError(
          text(launched), " ranks were started, but MPI sees ", ranks.place().ranks,
          ": use the launcher of the MPI that osem was built with, or srun --mpi=pmix; or work alone, with --no-mpi");
    }
    std::optional<log::Recording> silence;
    if (!ranks.is_first()) {
      log::show_from(log::shows(Level::detail) ? Level::detail : Level::warning);
      silence.emplace();
    }
    work(ranks);
  } catch (const std::exception& error) {
    const Failure failure = describe_failure(error);
    if (!ranks.is_first()) {
      // Bad input fails on every rank, and the first one's message is enough.
      std::this_thread::sleep_for(std::chrono::seconds(2));
    }
    log::announce(Level::error,
                  ranks.is_first() ? failure.message : text("rank ", ranks.place().rank, ": ", failure.message));
    messenger->abort(static_cast<int>(failure.status));
    throw;
  }
}

}  // namespace osem
