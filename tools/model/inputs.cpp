#include "tools/model/inputs.hpp"

#include "data/placement.hpp"
#include "io/files.hpp"

namespace osem {

template <class Contents>
const Contents* Inputs::find(const FilePath& name) const {
  const auto found = held_.find(name);
  return found != held_.end() ? std::get_if<Contents>(found->second.get()) : nullptr;
}

void Inputs::hold(const FilePath& name, Held contents) {
  held_[name] = std::make_shared<const Held>(std::move(contents));
}

std::shared_ptr<const ScanSource> Inputs::open_scan(const FilePath& file) const {
  const auto* scan = find<ScanView>(file);
  return scan != nullptr ? scan_in_memory(*scan) : osem::open_scan(file);
}

Volume Inputs::read_volume(const FilePath& file) const {
  const auto* volume = find<Volume>(file);
  return volume != nullptr ? about_file(file, [&] { return upright(*volume); }) : osem::read_volume(file);
}

StoredTables Inputs::read_tables(const FilePath& file, const TableHints& hints) const {
  const auto* tables = find<StoredTables>(file);
  return tables != nullptr ? *tables : osem::read_tables(file, hints);
}

}  // namespace osem
