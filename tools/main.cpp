// The `osem` program. This is the one place where errors are printed.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "io/hdf5/trial.hpp"
#include "tools/commands/commands.hpp"
#include "tools/flags/command_line.hpp"
#include "tools/support/failure.hpp"
#include "tools/support/log.hpp"
#include "tools/support/signals.hpp"

namespace osem {
namespace {

Exit fail(Exit status, const char* message) {
  log::write(Level::error, message);
  return status;
}

/// Otherwise the next files to be opened would take their numbers, and with them what is printed.
void open_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) {
      open("/dev/null", O_RDWR);  // It gets the lowest free number.
    }
  }
}

Exit run(int argc, const char* const* argv) {
  try {
    const Exit status =
        run_command_line({recon_command(), batch_command(), validate_command(), project_command(),
                          backproject_command(), tables_command(), import_command(), info_command(), convert_command(),
                          compare_command(), phantom_command(), demo_command(), bench_command()},
                         argc, argv);
    return std::cout.flush() ? status : fail(Exit::failure, "standard output could not be written");
  } catch (const std::exception& error) {
    const Failure failure = describe_failure(error);
    return fail(failure.status, failure.message.c_str());
  }
}

}  // namespace
}  // namespace osem

int main(int argc, char** argv) {
  osem::open_closed_streams();
  // A limit on file size then fails the write, as a full disk does, and the temporary file is removed.
  std::signal(SIGXFSZ, SIG_IGN);
  // osem uses one stream, and a CUDA context with one queue instead of eight starts sooner.
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
  const osem::hdf5::Trials trials;
  osem::watch_signals();
  return static_cast<int>(osem::run(argc, argv));
}
