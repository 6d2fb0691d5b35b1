// Ownership of the HDF5 library's identifiers, and its errors.
#pragma once

#include <hdf5.h>

#include <functional>
#include <string>
#include <utility>

namespace osem::hdf5 {

/// Owns an identifier of any kind. It is false if the call that made it failed.
class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) {
      H5Idec_ref(id_);
    }
  }

  explicit operator bool() const { return id_ >= 0; }
  hid_t operator*() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// The library serves one thread at a time: the one that holds a turn. A thread may take several.
class Turn {
 public:
  Turn();
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();
};

/// Lets other threads have turns during `work`, which must neither call the library nor throw.
void between_turns(const std::function<void()>& work);

/// Call it before any other function of the library. It stops the library from printing its errors, and
/// from locking files, which fails where a file system has no locks.
void start_library();

/// Of the open file that holds an object, or -1.
int descriptor_of(hid_t object);
/// Of an object's header in its file.
std::size_t address_of(hid_t object);

inline constexpr const char* newer_format_remedy =
    "it is damaged, or was saved by a newer HDF5 with libver=\"latest\"; save it again without that option";

/// The library's own words for the root cause of the call that has just failed.
std::string last_error();

}  // namespace osem::hdf5
