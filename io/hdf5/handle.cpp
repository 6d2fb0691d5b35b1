#include "io/hdf5/handle.hpp"

#include <cstdlib>
#include <memory>
#include <mutex>

namespace osem::hdf5 {
namespace {

std::mutex library_mutex;
thread_local int turns_held = 0;

/// H5Pset_file_locking does not reach the sources of a virtual dataset, which then read as zeros. The variable does,
/// and the library looks at it only as it starts.
/// That is done as the program loads, since no other thread may read the environment meanwhile.
[[maybe_unused]] const bool has_started = [] {
  constexpr const char* variable = "HDF5_USE_FILE_LOCKING";
  // The library's clean-up at exit crashes on a file that could not be closed, as on a full disk.
  H5dont_atexit();
  if (std::getenv(variable) == nullptr) {
    setenv(variable, "FALSE", 0);
    H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE);
    unsetenv(variable);
  }
  return true;
}();

}  // namespace

Turn::Turn() {
  if (turns_held++ == 0) {
    library_mutex.lock();
  }
}

Turn::~Turn() {
  if (--turns_held == 0) {
    library_mutex.unlock();
  }
}

void between_turns(const std::function<void()>& work) {
  std::unique_ptr<std::mutex, void (*)(std::mutex*)> lent(nullptr, [](std::mutex* mutex) { mutex->lock(); });
  if (turns_held > 0) {
    library_mutex.unlock();
    lent.reset(&library_mutex);
  }
  work();
}

void start_library() { H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr); }

int descriptor_of(hid_t object) {
  const Handle file(H5Iget_file_id(object));
  const Handle access(H5Fget_access_plist(*file));
  void* descriptor = nullptr;
  if (H5Pget_driver(*access) != H5FD_SEC2 || H5Fget_vfd_handle(*file, H5P_DEFAULT, &descriptor) < 0) {
    return -1;
  }
  return *static_cast<const int*>(descriptor);
}

std::size_t address_of(hid_t object) {
  H5G_stat_t status{};  // The one way that every version of the library has.
  H5Gget_objinfo(object, ".", true, &status);
  return status.objno[0];
}

std::string last_error() {
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* result) -> herr_t {
    if (depth == 0 && error->desc != nullptr) {
      *static_cast<std::string*>(result) = error->desc;
    }
    return 0;
  };
  std::string cause = "unknown cause";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  // What follows is addresses and sizes.
  return cause.substr(0, cause.find_first_of(":,\n"));
}

}  // namespace osem::hdf5
