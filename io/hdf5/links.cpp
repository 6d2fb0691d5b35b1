#include "io/hdf5/links.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <map>

#include "io/hdf5/chunks.hpp"
#include "io/support/linked_file.hpp"
#include "io/support/text_file.hpp"

namespace osem::hdf5 {
namespace {

/// Other programs' libraries lock a file while they write it. Where there are no locks, nothing can be told.
bool is_being_written(const FilePath& file) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return false;
  }
  const bool is_locked = flock(descriptor, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  close(descriptor);
  return is_locked;
}

/// For the library's functions that fill a buffer with a name.
template <class Get>
std::string read_name(Get get) {
  std::array<char, PATH_MAX + 1> letters{};
  if (get(letters.data(), PATH_MAX) < 0 || letters[PATH_MAX - 2] != '\0') {
    throw InputError("has a link whose name cannot be read: the file is damaged");
  }
  return letters.data();
}

FilePath file_of(hid_t object) {
  return read_name([&](char* name, std::size_t size) { return H5Fget_name(object, name, size); });
}

/// As the library finds it: by an absolute name if that exists, and otherwise by its last part in the folder.
FilePath find_in(const FilePath& folder, const FilePath& name) {
  return folder / (name.is_absolute() && !is_there(name) ? name.filename() : name);
}

/// The holder's folder in which this name is found.
FilePath folder_for(const FilePath& holder, const FilePath& name) {
  const std::vector<FilePath> folders = folders_of(holder);
  return absolute((is_there(find_in(folders.front(), name)) ? folders.front() : folders.back()) / ".");
}

bool is_dataset(const Handle& object) { return H5Iget_type(*object) == H5I_DATASET; }

/// Whether a source of this extent has all that one of a virtual dataset's parts takes from it.
bool holds_part(hid_t source_space, hid_t layout, std::size_t index) {
  const Handle taken(H5Pget_virtual_srcspace(layout, index));
  std::array<hsize_t, H5S_MAX_RANK> first{};
  std::array<hsize_t, H5S_MAX_RANK> last{};
  std::array<hsize_t, H5S_MAX_RANK> extents{};
  const int rank = H5Sget_simple_extent_dims(source_space, extents.data(), nullptr);
  if (H5Sget_select_type(*taken) == H5S_SEL_ALL) {
    return H5Sget_select_npoints(*Handle(H5Pget_virtual_vspace(layout, index))) ==
           H5Sget_simple_extent_npoints(source_space);
  }
  // A part without an end takes whatever is there.
  const bool is_endless = H5Sget_select_npoints(*taken) < 0;
  H5Sget_select_bounds(*taken, first.data(), last.data());
  return H5Sget_simple_extent_ndims(*taken) == rank &&
         (is_endless || std::equal(last.begin(), last.begin() + rank, extents.begin(), std::less()));
}

class Walk {
 public:
  explicit Walk(std::set<FilePath>& linked) : linked_(linked) {}

  /// With the folder that the library must search for a dataset's other files.
  Handle open(hid_t start, const std::string& path) {
    Place place = follow(start, path);
    if (!is_dataset(place.object)) {
      return std::move(place.object);
    }
    const Handle layout(H5Dget_create_plist(*place.object));
    if (!is_elsewhere(*layout)) {
      return std::move(place.object);
    }
    const bool is_virtual = H5Pget_layout(*layout) == H5D_VIRTUAL;
    const FilePath folder = is_virtual ? check_sources(*place.object, *layout) : check_storage(*place.object, *layout);
    const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    (is_virtual ? H5Pset_virtual_prefix : H5Pset_efile_prefix)(*access, folder.c_str());
    H5Oclose(place.object.release());  // While it is open, it keeps the first prefix.
    return checked(Handle(H5Dopen2(*place.group, place.name.c_str(), *access)));
  }

 private:
  /// An object, and its hard link.
  struct Place {
    Handle object;
    Handle group{H5I_INVALID_HID};
    std::string name{};
  };

  static Handle checked(Handle object) {
    if (!object) {
      throw InputError("cannot be opened (", last_error(), "): ", newer_format_remedy);
    }
    return object;
  }

  static bool is_elsewhere(hid_t layout) {
    return H5Pget_layout(layout) == H5D_VIRTUAL || H5Pget_external_count(layout) > 0;
  }

  /// These would send the library to other files than those that were checked.
  static void check_environment() {
    for (const char* name : {"HDF5_EXTFILE_PREFIX", "HDF5_VDS_PREFIX", "HDF5_EXT_PREFIX"}) {
      if (const char* value = std::getenv(name); value != nullptr && *value != '\0') {
        throw InputError("is stored in other files, and osem looks for those only from its own folder: unset ", name);
      }
    }
  }

  void require(const FilePath& holder, const FilePath& target) {
    if (!is_there(target)) {
      throw InputError("points at ", target.lexically_normal().string(), ", which is missing: restore that");
    }
    check_linked_file(holder, target);
    linked_.insert(canonical(target));
  }

  Handle open_linked(const FilePath& holder, const FilePath& target) {
    require(holder, target);
    return about_file("points at " + target.lexically_normal().string(), [&] { return open_file(target); });
  }

  /// One part at a time, so that the library itself follows no link.
  Place follow(hid_t start, const std::string& path) {
    Place place{checked(Handle(H5Oopen(start, path.starts_with('/') ? "/" : ".", H5P_DEFAULT)))};
    for (const std::string& name : fields_of(path, "/")) {
      if (name != ".") {
        place = step(std::move(place.object), name);
      }
    }
    return place;
  }

  Place step(Handle group, const std::string& name) {
    constexpr int most_links = 16;
    H5L_info_t link{};
    if (H5Lget_info(*group, name.c_str(), &link, H5P_DEFAULT) < 0) {
      throw InputError("is a link to something that is missing, '", name, "' in ", file_of(*group).filename().string(),
                       ": restore that");
    }
    if (link.type == H5L_TYPE_HARD) {
      Handle object = checked(Handle(H5Oopen(*group, name.c_str(), H5P_DEFAULT)));
      return {std::move(object), std::move(group), name};
    }
    if (++links_ > most_links) {
      throw InputError("is behind more than ", most_links, " links, which may form a loop: save the values themselves");
    }
    std::string value(link.u.val_size, '\0');
    H5Lget_val(*group, name.c_str(), value.data(), value.size(), H5P_DEFAULT);
    if (link.type == H5L_TYPE_SOFT) {
      return follow(*group, value.substr(0, value.find('\0')));
    }
    const char* file = nullptr;
    const char* object = nullptr;
    if (link.type != H5L_TYPE_EXTERNAL ||
        H5Lunpack_elink_val(value.data(), value.size(), nullptr, &file, &object) < 0) {
      throw InputError("is a link of an unknown kind: save the values themselves");
    }
    const FilePath holder = file_of(*group);
    return follow(*open_linked(holder, find_in(folder_for(holder, file), file)), object);
  }

  /// Raw files hold the values, one after another. Returns their folder.
  FilePath check_storage(hid_t dataset, hid_t layout) {
    check_environment();
    const FilePath holder = file_of(dataset);
    const Handle space(H5Dget_space(dataset));
    const Handle type(H5Dget_type(dataset));
    hsize_t left = H5Sget_simple_extent_npoints(*space) * H5Tget_size(*type);
    FilePath folder;
    for (int index = 0; index < H5Pget_external_count(layout) && (left > 0 || index == 0); ++index) {
      off_t offset = 0;
      hsize_t bytes = 0;
      const FilePath name = read_name([&](char* letters, std::size_t size) {
        return H5Pget_external(layout, index, size, letters, &offset, &bytes);
      });
      folder = index == 0 ? folder_for(holder, name) : folder;
      require(holder, folder / name);
      bytes = std::min(bytes, left);
      left -= bytes;
      if (const auto size = static_cast<off_t>(file_size(folder / name));
          offset < 0 || offset > size || bytes > static_cast<hsize_t>(size - offset)) {
        throw InputError("is stored in ", name.string(), ", which is cut short: copy or export it again");
      }
    }
    return folder;
  }

  /// Other datasets hold the values. Returns the folder of their files.
  FilePath check_sources(hid_t dataset, hid_t layout) {
    check_environment();
    const FilePath holder = file_of(dataset);
    std::size_t count = 0;
    H5Pget_virtual_count(layout, &count);
    FilePath folder;
    std::map<std::pair<std::string, std::string>, Handle> spaces;
    for (std::size_t index = 0; index < count; ++index) {
      const std::string file = source_name(H5Pget_virtual_filename, layout, index);
      const std::string path = source_name(H5Pget_virtual_dsetname, layout, index);
      folder = folder.empty() && file != "." ? folder_for(holder, file) : folder;
      auto space = spaces.find({file, path});
      if (space == spaces.end()) {
        const Handle source =
            file == "." ? Handle(H5Iget_file_id(dataset)) : open_linked(holder, find_in(folder, file));
        space = spaces.emplace(std::pair(file, path), source_space(*source, path)).first;
      }
      if (!holds_part(*space->second, layout, index)) {
        throw InputError("takes values from ", path, " in ", file,
                         ", whose shape does not fit them: restore that file");
      }
    }
    return folder;
  }

  template <class Get>
  static std::string source_name(Get get, hid_t layout, std::size_t index) {
    const std::string name =
        read_name([&](char* letters, std::size_t size) { return get(layout, index, letters, size); });
    if (replaced(name, "%%", "").find('%') != std::string::npos) {
      throw InputError("names its sources by the pattern ", name, ": list each one, or save the values themselves");
    }
    return replaced(name, "%%", "%");
  }

  Handle source_space(hid_t file, const std::string& path) {
    const Handle source = Walk(linked_).follow(file, path).object;
    if (!is_dataset(source) || is_elsewhere(*Handle(H5Dget_create_plist(*source)))) {
      throw InputError("takes values from ", path, ", which does not hold them itself: point at the dataset that does");
    }
    check_chunks(*source);
    return Handle(H5Dget_space(*source));
  }

  std::set<FilePath>& linked_;
  int links_ = 0;
};

}  // namespace

Handle open_file(const FilePath& file) {
  start_library();
  // A file's filter would otherwise choose a shared library to load.
  if (std::getenv("HDF5_PLUGIN_PATH") == nullptr) {
    H5PLset_loading_state(0);
  }
  constexpr const char* in_use = "is open for writing in another program: close it there first";
  if (is_being_written(file)) {
    throw InputError(in_use);
  }
  Handle handle(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  if (handle) {
    return handle;
  }
  const std::string cause = last_error();
  const auto mentions = [&](const char* word) { return cause.find(word) != std::string::npos; };
  if (mentions("truncated")) {
    throw InputError("is cut short: copy or export it again");
  }
  if (mentions("to lock")) {
    throw InputError("cannot be locked on this file system: set HDF5_USE_FILE_LOCKING=FALSE");
  }
  if (mentions("already open")) {
    throw InputError(in_use);
  }
  throw InputError("cannot be opened (", cause, "): ", newer_format_remedy);
}

Handle open_object(hid_t file, const std::string& path, std::set<FilePath>& linked) {
  try {
    return Walk(linked).open(file, path);
  } catch (const InputError& error) {
    throw InputError(path, " ", error.what());
  }
}

}  // namespace osem::hdf5
