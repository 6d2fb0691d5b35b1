// One call from Python: its keywords fill the options that the command's flags fill, and it runs without the GIL.
#pragma once

#include <atomic>

#include "tools/flags/command.hpp"
#include "tools/python/contents.hpp"
#include "tools/support/log.hpp"

namespace osem::python {

class Call {
 public:
  /// From an osem._call.Call, which must outlive this.
  explicit Call(nb::handle call);

  /// Each keyword is the key of one of the flags.
  void set(const char* command, Flags flags) const;
  [[nodiscard]] bool has_arrays() const { return has_arrays_; }

  /// Runs the work on another thread, while this one lets Python handle signals. What is logged goes to the caller.
  void run(const std::function<void()>& work);
  /// For the work to call often: it throws once a signal's handler has raised an exception, as Ctrl-C's does.
  void stop_if_interrupted() const;

 private:
  nb::handle call_;
  bool has_arrays_;
  std::atomic<bool> interrupted_ = false;
};

/// The key, the value's name, and the help of each.
nb::list list_flags(const Flags& flags);

}  // namespace osem::python
