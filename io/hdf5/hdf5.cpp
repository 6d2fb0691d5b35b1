#include "io/hdf5/hdf5.hpp"

#include <algorithm>
#include <string_view>

#include "data/placement.hpp"
#include "io/hdf5/fields.hpp"
#include "io/hdf5/layouts.hpp"
#include "io/hdf5/trial.hpp"

namespace osem::hdf5 {
namespace {

template <class Store>
void write_file(const Destination& file, const Attributes& settings, Store store) {
  const Turn turn;
  Writer writer(file.temporary, settings);
  store(writer);
  writer.close();
}

bool is_stored_upright(const Reader& file) {
  const std::optional<Placement> placement = load_affine(file);
  return !placement || is_upright(*placement);
}

class OpenScan final : public ScanSource {
 public:
  /// Make it during a turn.
  explicit OpenScan(Reader file) : ScanSource(load_scan_header(file)), file_(std::move(file)) {
    file_->close_external();
  }
  ~OpenScan() override {
    const Turn turn;
    file_.reset();
  }

  [[nodiscard]] StoredTables read_tables(const TableHints& hints) const override {
    const Turn turn;
    StoredTables stored = load_tables(*file_, hints);
    file_->close_external();
    return stored;
  }

 private:
  [[nodiscard]] ScanArrays read_rows(Range rows, StackIndex stack) const override {
    const Turn turn;
    ScanArrays arrays =
        load_scan_arrays(*file_, rows, stack.window * header().acquisition.time_slots + stack.time_slot);
    file_->close_external();
    return arrays;
  }

  std::optional<Reader> file_;
};

}  // namespace

bool is_hdf5(const InputFile& file) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1A\n";
  constexpr Index least_user_block = 512;
  for (Index at = 0; at < file.size(); at = std::max(2 * at, least_user_block)) {
    if (file.read(at, std::ssize(signature)) == signature) {
      try_first(file.path());
      return true;
    }
  }
  return false;
}

FileSummary read_summary(const FilePath& file) {
  const Turn turn;
  const Reader reader(file);
  return {.has_tables = has_tables(reader),
          .has_flat_tables = has_flat_tables(reader),
          .has_scan = has_scan(reader),
          .has_image = has_image(reader),
          .arrays = reader.arrays(),
          .attributes = reader.attributes(),
          .linked_files = reader.linked_files()};
}

StoredTables read_tables(const FilePath& file, const TableHints& hints) {
  const Turn turn;
  return load_tables(Reader(file), hints);
}

std::shared_ptr<const ScanSource> open_scan(const FilePath& file) {
  const Turn turn;
  return std::make_shared<OpenScan>(Reader(file));
}

Volume read_volume(const FilePath& file) {
  const Turn turn;
  const Reader reader(file);
  Volume volume = load_volume(reader);
  volume.findings = check_names(reader, Owner::image);
  return volume;
}

std::optional<ImageHeader> read_image_header(const FilePath& file) {
  const Turn turn;
  const Reader reader(file);
  return is_stored_upright(reader) ? std::optional(load_image_header(reader)) : std::nullopt;
}

std::optional<Image> read_image(const FilePath& file, const std::optional<Range>& slices) {
  const Turn turn;
  const Reader reader(file);
  return is_stored_upright(reader) ? std::optional(load_image(reader, slices)) : std::nullopt;
}

void write_volume(const Destination& file, const VolumeView& volume, const Attributes& settings) {
  write_file(file, settings, [&](Writer& writer) { store_image(writer, volume); });
}

Index reserve_volume(const FilePath& file, const ImageShape& shape, const VolumeLabel& label,
                     const Attributes& settings) {
  const Turn turn;
  Writer writer(file, settings);
  const Index offset = reserve_image(writer, shape, label);
  writer.close();
  return offset;
}

void write_scan(const Destination& file, const ScanView& scan, const Attributes& settings) {
  write_file(file, settings, [&](Writer& writer) { store_scan(writer, scan); });
}

void write_tables(const Destination& file, const StoredTables& tables, const Attributes& settings,
                  const std::optional<ScanView>& scan) {
  write_file(file, settings, [&](Writer& writer) {
    store_tables(writer, tables);
    if (scan) {
      store_scan(writer, *scan);
    }
  });
}

}  // namespace osem::hdf5
