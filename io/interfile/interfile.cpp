#include "io/interfile/interfile.hpp"

#include <algorithm>

#include "io/interfile/data_file.hpp"
#include "io/interfile/kinds.hpp"
#include "io/raw/raw_type.hpp"

namespace osem::interfile {
namespace {

enum class Kind { spect, pet, volume };

/// Throws InputError, saying what the file holds, if it is none of them.
Kind find_kind(const Header& header) {
  const std::string type = header.word({"type of data"});
  if (const Index frames = header.whole({"number of time frames"}, 1, 0); frames > 1) {
    throw InputError("holds a dynamic study of ", frames, " time frames: export each to a file of its own");
  }
  if (type == "gspect") {
    throw InputError(
        "holds gated SPECT, which osem reads only from DICOM: use that, or export each time slot on its own");
  }
  const std::string status = header.word({"process status"});
  const std::string first_axis = header.word({"matrix axis label [1]"});
  if (status == "reconstructed" || first_axis == "x" || header.word({"PET data type"}) == "image" ||
      header.word({";# Units of data (ECT)"}) == "mu") {
    return Kind::volume;
  }
  if (first_axis.starts_with("tangential") || (type == "pet" && !first_axis.empty())) {
    return Kind::pet;
  }
  if (header.has({"matrix size [3]"}) && !(status == "acquired" && header.has({"number of projections"}))) {
    return Kind::volume;
  }
  if (type == "static" || type == "dynamic" || type == "gated") {
    throw InputError("holds planar images (`type of data` is ", header.value({"type of data"}),
                     "): osem needs a tomographic scan or a volume");
  }
  if (!type.empty() && type != "tomographic") {
    throw InputError("`type of data` is ", header.value({"type of data"}),
                     ": osem reads Tomographic data, and STIR's PET");
  }
  return Kind::spect;
}

StoredScan describe_scan(const Header& header) {
  const Kind kind = find_kind(header);
  if (kind == Kind::volume) {
    throw InputError("holds a volume, which is already reconstructed: name a scan, which holds projections");
  }
  StoredScan scan = kind == Kind::pet ? describe_pet(header) : describe_spect(header);
  turn_to_patient(header, scan);
  if (header.has({backwards_key})) {
    scan.backwards = true;
    scan.header.acquisition.axis.rows_run_to_feet = !scan.header.acquisition.axis.rows_run_to_feet;
  }
  return scan;
}

/// As [rows, views, bins].
Buffer<float> read_rows(const DataReader& data, const StoredScan& scan, Range slices, Index window) {
  const auto [rows, views, bins] = scan.header.shape;
  const Index first = window * scan.header.shape.size();
  const Index row = scan.backwards ? rows - slices.end : slices.begin;
  Buffer<float> counts =
      scan.by_view ? swap_outer_axes(data.read({first + row * bins, slices.size() * bins, views, rows * bins}), views,
                                     slices.size())
                   : data.read({first + row * views * bins, slices.size() * views * bins});
  if (scan.backwards) {
    reverse_outer_axis(counts, slices.size());
  }
  for (Index line = 0; scan.mirrored && line < slices.size() * views; ++line) {
    std::ranges::reverse(std::span(counts).subspan(line * bins, bins));
  }
  return counts;
}

}  // namespace

std::vector<FilePath> named_files(const FilePath& file) {
  const Header header(file);
  std::vector<FilePath> files;
  for (const char* key : {"name of data file", ";# Non-Uniform Orbit File"}) {
    if (header.has({key})) {
      files.push_back(header.locate(header.value({key})));
    }
  }
  return files;
}

FileSummary read_summary(const FilePath& file) {
  const Header header(file);
  FileSummary summary{.attributes = header.own_attributes()};
  Extents shape;
  if (find_kind(header) == Kind::volume) {
    const ImageShape volume = volume_shape(header);
    summary.has_image = true;
    shape = {volume.slices, volume.ny, volume.nx};
  } else {
    const StoredScan scan = describe_scan(header);
    const auto [rows, window_views, bins] = scan.header.shape;
    const Index views = std::ssize(scan.header.acquisition.windows) * window_views;
    summary.has_scan = true;
    shape = {scan.by_view ? views : rows, scan.by_view ? rows : views, bins};
  }
  const DataFile data = describe_data(header);
  const DataReader checked(data, shape[0] * shape[1] * shape[2]);
  summary.arrays.push_back({data.raw.path.filename().string(), shape, data.raw.type});
  return summary;
}

std::shared_ptr<const ScanSource> open_scan(const FilePath& file) {
  const Header header(file);
  const StoredScan stored = describe_scan(header);
  ScanHeader scan = stored.header;
  const DataFile data = describe_data(header);
  if (!header.has({"imagedata byte order"}) && value_bytes(data.raw.type) > 1) {
    scan.findings.push_back(
        doubt(Check::raw_type, "has no `imagedata byte order`, so its values are read as BIGENDIAN: add it if not"));
  }
  std::error_code missing;
  const auto bytes = static_cast<Index>(file_size(data.raw.path, missing));
  const Index used = std::ssize(scan.acquisition.windows) * scan.shape.size();
  if (!missing && data.offset_bytes == 0 && bytes % value_bytes(data.raw.type) == 0 && bytes > 0) {
    if (const auto wrong = find_misreading(data.raw, [&](Index values) { return values % used == 0; })) {
      scan.findings.push_back(refusal(Check::raw_type, "read as ", data.raw.type, ", ", wrong->mark,
                                      ": its data look like ", wrong->likelier.type, ", ",
                                      wrong->likelier.byte_order == std::endian::big ? "BIGENDIAN" : "LITTLEENDIAN",
                                      "; mend its number format, bytes per pixel or byte order"));
    }
  }
  if (!missing && (bytes - data.offset_bytes) / value_bytes(data.raw.type) > used) {
    scan.findings.push_back(doubt(Check::raw_type, "its data file has ", bytes, " bytes, more than the header's ", used,
                                  " ", data.raw.type, " values: check the sizes and the number format"));
  }
  return scan_source(scan, [stored, reader = DataReader(data, used)](Range rows, StackIndex stack) {
    return read_rows(reader, stored, rows, stack.window);
  });
}

Volume read_volume(const FilePath& file) {
  const Header header(file);
  if (find_kind(header) != Kind::volume) {
    throw InputError("holds projections, not a volume: name an image, or reconstruct this scan first");
  }
  return load_volume(header);
}

}  // namespace osem::interfile
