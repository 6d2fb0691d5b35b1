#include "io/hdf5/reader.hpp"

#include <algorithm>

#include "data/support/limits.hpp"
#include "data/support/words.hpp"
#include "io/hdf5/chunks.hpp"
#include "io/hdf5/fields.hpp"
#include "io/hdf5/links.hpp"
#include "io/hdf5/read_attributes.hpp"

namespace osem::hdf5 {
namespace {

/// Gives none if it is not a group. `prefix` goes in front of each name.
std::vector<std::string> list_members(hid_t group, const std::string& prefix) {
  if (H5G_info_t info{}; H5Gget_info(group, &info) >= 0 && info.nlinks > limits::group_members) {
    throw InputError("has ", info.nlinks, " objects in ", prefix, ", and osem takes at most ", limits::group_members,
                     ": save the arrays that it needs to a file of their own");
  }
  const auto add = [](hid_t /*group*/, const char* name, const H5L_info_t* /*info*/, void* result) -> herr_t {
    static_cast<std::vector<std::string>*>(result)->emplace_back(name);
    return 0;
  };
  std::vector<std::string> paths;
  H5Literate(group, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &paths);
  for (std::string& path : paths) {
    path.insert(0, prefix);
  }
  return paths;
}

}  // namespace

Reader::Reader(const FilePath& file) : file_(open_file(file)) {
  for (const std::string& path : list_members(*file_, "/")) {
    paths_.push_back(path);
    if (lower_case(path) == "/exchange") {
      std::ranges::copy(list_members(*open(path), path + "/"), std::back_inserter(paths_));
    }
  }
}

Handle Reader::open(const std::string& path) const {
  auto found = opened_.find(path);
  if (found == opened_.end()) {
    found = opened_.emplace(path, open_object(*file_, path, linked_)).first;
  }
  H5Iinc_ref(*found->second);
  return Handle(*found->second);
}

std::optional<std::string> Reader::find_path(Names names) const {
  std::optional<std::string> found;
  for (const std::string& path : paths_) {
    if (std::ranges::none_of(names, [&](const char* name) { return lower_case(name) == lower_case(path); })) {
      continue;
    }
    if (found) {
      throw InputError("has both ", *found, " and ", path, ", which are two names for one array: remove one");
    }
    found = path;
  }
  return found;
}

std::optional<Dataset> Reader::find(Names names) const {
  const std::optional<std::string> path = find_path(names);
  if (!path) {
    return std::nullopt;
  }
  Handle object = open(*path);
  if (H5Iget_type(*object) != H5I_DATASET) {
    throw InputError(*path, " is a group: it must be a dataset");
  }
  about_file(*path, [&] { check_chunks(*object); });
  return Dataset(std::move(object), *path);
}

Dataset Reader::require(Names names) const {
  if (std::optional<Dataset> dataset = find(names)) {
    return std::move(*dataset);
  }
  constexpr std::size_t most_listed = 8;
  std::string held = paths_.empty() ? "nothing" : paths_.front();
  for (std::size_t index = 1; index < std::min(paths_.size(), most_listed); ++index) {
    held += ", " + paths_[index];
  }
  throw InputError("has no ", *names.begin(), ": it holds ", held, paths_.size() > most_listed ? " and more" : "",
                   "; name another file, or add that dataset");
}

bool Reader::is_dataset(const std::string& path) const {
  try {
    return H5Iget_type(*open(path)) == H5I_DATASET;
  } catch (const InputError&) {
    return true;
  }
}

Attributes Reader::attributes() const { return attributes_with_fields(*this); }

const Attributes& Reader::root_attributes() const {
  if (!root_attributes_) {
    root_attributes_ = read_attributes(*Handle(H5Gopen2(*file_, "/", H5P_DEFAULT)));
  }
  return *root_attributes_;
}

void Reader::close_external() const {
  std::erase_if(opened_, [](const auto& entry) {
    return H5Pget_external_count(*Handle(H5Dget_create_plist(*entry.second))) > 0;
  });
}

std::vector<ArraySummary> Reader::arrays() const {
  std::vector<ArraySummary> arrays;
  for (const std::string& path : paths_) {
    try {
      // There may be too many to keep open.
      Handle object = opened_.contains(path) ? open(path) : open_object(*file_, path, linked_);
      if (H5Iget_type(*object) == H5I_DATASET) {
        const Dataset dataset(std::move(object), path);
        arrays.push_back({path, dataset.shape(), dataset.type_name()});
      }
    } catch (const InputError&) {
      continue;  // If it is needed, find() gives the cause.
    }
  }
  return arrays;
}

}  // namespace osem::hdf5
