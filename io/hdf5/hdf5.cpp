#include "io/hdf5/hdf5.hpp"

#include <algorithm>
#include <fstream>
#include <string_view>

#include "data/placement.hpp"
#include "io/hdf5/fields.hpp"
#include "io/hdf5/layouts.hpp"
#include "io/hdf5/trial.hpp"

namespace osem::hdf5 {
namespace {

template <class Store>
void write_file(const OutputFile& file, const Attributes& settings, Store store) {
  file.write([&](const FilePath& temporary) {
    const Turn turn;
    Writer writer(temporary, settings);
    store(writer);
    writer.close();
  });
}

template <class Load>
auto read_file(const FilePath& file, Load load) {
  const Turn turn;
  return load(Reader(file));
}

}  // namespace

bool is_hdf5(const FilePath& file) {
  constexpr std::string_view signature = "\x89HDF\r\n\x1A\n";
  constexpr Index least_user_block = 512;
  std::ifstream stream(file, std::ios::binary);
  std::string start(signature.size(), '\0');
  for (Index at = 0; stream.seekg(at).read(start.data(), std::ssize(start)); at = std::max(2 * at, least_user_block)) {
    if (start == signature) {
      try_first(file);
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
          .attributes = reader.attributes()};
}

StoredTables read_tables(const FilePath& file, const TableHints& hints) {
  return read_file(file, [&](const Reader& reader) { return load_tables(reader, hints); });
}

ScanHeader read_scan_header(const FilePath& file) { return read_file(file, load_scan_header); }

ScanArrays read_scan_arrays(const FilePath& file, Range slices, StackIndex stack) {
  return read_file(file, [&](const Reader& reader) { return load_scan_arrays(reader, slices, stack); });
}

Volume read_volume(const FilePath& file) {
  return read_file(file, [](const Reader& reader) {
    Volume volume = load_volume(reader);
    std::ranges::copy(check_names(reader, Owner::image), std::back_inserter(volume.findings));
    return volume;
  });
}

std::vector<FilePath> linked_files(const FilePath& file) {
  return read_file(file, [](const Reader& reader) { return reader.linked_files(); });
}

bool is_upright(const FilePath& file) {
  const std::optional<Placement> placement = read_file(file, load_affine);
  return !placement || osem::is_upright(*placement);
}

ImageHeader read_image_header(const FilePath& file) { return read_file(file, load_image_header); }

Image read_image(const FilePath& file, const std::optional<Range>& slices) {
  const Turn turn;
  const Reader reader(file);
  return load_image(reader, select_slices(slices, load_image_header(reader).shape.slices));
}

void write_volume(const OutputFile& file, const VolumeView& volume, const Attributes& settings) {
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

void write_scan(const OutputFile& file, const ScanView& scan, const Attributes& settings) {
  write_file(file, settings, [&](Writer& writer) { store_scan(writer, scan); });
}

void write_tables(const OutputFile& file, const StoredTables& tables, const Attributes& settings,
                  const std::optional<ScanView>& scan) {
  write_file(file, settings, [&](Writer& writer) {
    store_tables(writer, tables);
    if (scan) {
      store_scan(writer, *scan);
    }
  });
}

}  // namespace osem::hdf5
