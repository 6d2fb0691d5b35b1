// Some damaged files crash the HDF5 library, or keep it in a loop for ever. So that such a file gets an error like any
// other, and cannot end a batch, a process that can be spared reads it first.
#pragma once

#include "data/support/file_error.hpp"

namespace osem::hdf5 {

/// Files are tried while one lives. It forks, so make it at the start of main(), before any thread.
class Trials {
 public:
  Trials();
  Trials(const Trials&) = delete;
  Trials& operator=(const Trials&) = delete;
  ~Trials();
};

/// Throws InputError if the library did not survive this file. A file that it has survived is not tried again.
void try_first(const FilePath& file);

}  // namespace osem::hdf5
