// Something that a job reads when it comes to need it, from a file or from memory.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "data/scan_source.hpp"

namespace osem {

template <class Contents, class... Hints>
struct Input {
  std::string name;  ///< For messages, and the record of the run.
  std::function<Contents(const Hints&...)> read;
  bool is_file = false;  ///< If so, the name is its path.
};

using ScanInput = Input<std::shared_ptr<const ScanSource>>;
using VolumeInput = Input<Volume>;
using TablesInput = Input<StoredTables, TableHints>;

template <class... Hints, class Contents>
Input<Contents, Hints...> in_memory(std::string name, Contents contents) {
  return {std::move(name),
          [held = std::make_shared<const Contents>(std::move(contents))](const Hints&... /*hints*/) { return *held; }};
}

}  // namespace osem
