#include "io/files.hpp"

#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "data/support/words.hpp"
#include "io/dicom/dicom.hpp"
#include "io/formats.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/interfile/interfile.hpp"

namespace osem {
namespace {

/// Recognises the file's format, and returns read(that format).
template <class Read>
auto read_file(const FilePath& file, Read read) {
  return about_file(file, [&] { return read(input_format(file)); });
}

bool is_hdf5(const InputFormat& format) { return format.recognises == hdf5::is_hdf5; }

struct ScanPiece {
  ScanShape shape;
  Index first_slice;
  ScanArrays arrays;
};

ScanPiece read_piece(const InputFormat& format, const FilePath& file, const std::optional<Range>& slices,
                     StackIndex stack) {
  const ScanHeader header = format.read_scan_header(file);
  const Range range = select_slices(slices, header.shape.slices);
  const Index windows = std::ssize(header.acquisition.windows);
  if (stack.window < 0 || stack.window >= windows) {
    throw InputError("has no energy window ", stack.window + 1, ": its windows are 1 to ", windows);
  }
  if (stack.time_slot < 0 || stack.time_slot >= header.acquisition.time_slots) {
    throw InputError("has no time slot ", stack.time_slot + 1, ": its slots are 1 to ", header.acquisition.time_slots);
  }
  return {
      {range.size(), header.shape.views, header.shape.bins}, range.begin, format.read_scan_arrays(file, range, stack)};
}

class FileScan final : public ScanSource {
 public:
  FileScan(ScanHeader header, const InputFormat& format, FilePath file)
      : ScanSource(std::move(header)), format_(&format), file_(std::move(file)) {}
  [[nodiscard]] StoredTables read_tables(const TableHints& hints) const override {
    StoredTables stored = hdf5::read_tables(file_, hints);
    stored.recorded = hdf5::read_summary(file_).attributes;
    return stored;
  }

 private:
  [[nodiscard]] ScanArrays read_rows(Range rows, StackIndex stack) const override {
    return format_->read_scan_arrays(file_, rows, stack);
  }
  const InputFormat* format_;
  FilePath file_;
};

Volume read_upright(const InputFormat& format, const FilePath& file) { return upright(format.read_volume(file)); }

const OutputFormat& format_for(const FilePath& file, Content content) {
  return *about_file(file, [&] { return &output_format(file, content); });
}

void check_stacks(const ScanView& scan) {
  if (std::ssize(scan.acquisition.windows) * scan.acquisition.time_slots != 1 + std::ssize(scan.more_counts)) {
    throw std::logic_error("a scan to write needs one stack of counts for each of its windows and time slots");
  }
}

void check_fits(const OutputFormat& format, const ScanView& scan) {
  const char* misfit = nullptr;
  if (format.holds == Holds::one_stack && !scan.more_counts.empty()) {
    misfit = "several energy windows or time slots";
  } else if (format.holds == Holds::windows && scan.acquisition.time_slots > 1) {
    misfit = "time slots";
  } else if (format.holds != Holds::everything && !scan.spans.additive.empty()) {
    misfit = "an additive term";
  } else if (format.holds != Holds::everything && !scan.spans.slice_normalization.empty()) {
    misfit = "a slice normalization";
  }
  if (misfit != nullptr) {
    throw InputError("the scan has ", misfit, ", which a ", format.ending, " file cannot hold: write HDF5 instead");
  }
}

/// Settings may come from another file, but only the scan itself says how its counts are arranged.
Attributes without_layout(Attributes settings) {
  for (const char* name : {"energy_windows", "time_slots", "rows_run_to_feet", "first_row_mm", "centre_bin"}) {
    settings.erase(name);
  }
  return settings;
}

}  // namespace

FileSummary read_summary(const FilePath& file_or_folder) {
  return read_file(file_or_folder, [&](const InputFormat& format) {
    FileSummary summary = format.read_summary(file_or_folder);
    summary.format = format.name;
    return summary;
  });
}

std::vector<FilePath> companion_files(const FilePath& file_or_folder) {
  try {
    std::error_code error;
    if (is_directory(file_or_folder, error)) {
      return dicom::find_files(file_or_folder);
    }
    if (is_hdf5(input_format(file_or_folder))) {
      return hdf5::linked_files(file_or_folder);
    }
    return interfile::is_interfile(file_or_folder) ? interfile::named_files(file_or_folder) : std::vector<FilePath>{};
  } catch (const InputError&) {
    return {};  // Reading the input will give the cause.
  }
}

StoredTables read_tables(const FilePath& file, const TableHints& hints) {
  return read_file(file, [&](const InputFormat& format) {
    if (!is_hdf5(format)) {
      throw InputError("is ", format.name, ", which holds no tables: name an HDF5 file with /U, /S and /LSF");
    }
    StoredTables stored = hdf5::read_tables(file, hints);
    stored.recorded = hdf5::read_summary(file).attributes;
    return stored;
  });
}

std::shared_ptr<const ScanSource> open_scan(const FilePath& file) {
  return read_file(file, [&](const InputFormat& format) {
    ScanHeader header = format.read_scan_header(file);
    const FileSummary summary = format.read_summary(file);
    header.has_tables = summary.has_tables;
    header.has_additive = std::ranges::any_of(
        summary.arrays, [](const ArraySummary& array) { return lower_case(array.name) == "/additive"; });
    return std::make_shared<FileScan>(std::move(header), format, file);
  });
}

ScanHeader read_scan_header(const FilePath& file) {
  return read_file(file, [&](const InputFormat& format) { return format.read_scan_header(file); });
}

Scan read_scan(const FilePath& file, const std::optional<Range>& slices, StackIndex stack) {
  return read_file(file, [&](const InputFormat& format) {
    ScanPiece piece = read_piece(format, file, slices, stack);
    return Scan(piece.shape, std::move(piece.arrays), piece.first_slice);
  });
}

ScanArrays read_scan_arrays(const FilePath& file, const std::optional<Range>& slices, StackIndex stack) {
  return read_file(file, [&](const InputFormat& format) {
    ScanPiece piece = read_piece(format, file, slices, stack);
    check_normalization(piece.shape, piece.arrays.slice_normalization, piece.first_slice);
    return std::move(piece.arrays);
  });
}

Volume read_volume(const FilePath& file_or_folder) {
  return read_file(file_or_folder, [&](const InputFormat& format) { return read_upright(format, file_or_folder); });
}

ImageHeader read_image_header(const FilePath& file_or_folder) {
  return read_file(file_or_folder, [&](const InputFormat& format) {
    if (is_hdf5(format) && hdf5::is_upright(file_or_folder)) {
      return hdf5::read_image_header(file_or_folder);
    }
    const Volume volume = read_upright(format, file_or_folder);
    return ImageHeader{volume.image.shape(), volume.placement ? spacing_of(*volume.placement) : VoxelSpacing{}};
  });
}

Image read_image(const FilePath& file_or_folder, const std::optional<Range>& slices) {
  return read_file(file_or_folder, [&](const InputFormat& format) -> Image {
    if (is_hdf5(format) && hdf5::is_upright(file_or_folder)) {
      return hdf5::read_image(file_or_folder, slices);
    }
    const Image whole = read_upright(format, file_or_folder).image;
    const Range range = select_slices(slices, whole.shape().slices);
    const std::span<const float> values = whole.values(range);
    return {{range.size(), whole.shape().ny, whole.shape().nx}, Buffer<float>(values.begin(), values.end())};
  });
}

void check_output_format(const FilePath& file, Content content) { format_for(file, content); }

bool names_hdf5(const FilePath& file) { return format_for(file, Content::image).write_volume == hdf5::write_volume; }

void write_volume(const OutputFile& file, const Volume& volume, const Attributes& settings, const Image* deviation) {
  format_for(file.path(), Content::image)
      .write_volume(file, {volume.image, volume.placement, volume.units, volume.exam, deviation}, settings);
}

void write_image(const OutputFile& file, const Image& image, const VoxelSpacing& spacing, const Attributes& settings) {
  format_for(file.path(), Content::image)
      .write_volume(file, {.image = image, .units = find_units(settings)}, merged(describe(spacing), settings));
}

void write_scan(const OutputFile& file, const ScanView& scan, const Attributes& settings) {
  check_stacks(scan);
  const OutputFormat& format = format_for(file.path(), Content::scan);
  about_file(file.path(), [&] { check_fits(format, scan); });
  format.write_scan(file, scan, without_layout(settings));
}

void write_tables(const OutputFile& file, const StoredTables& tables, const Attributes& settings,
                  const std::optional<ScanView>& scan) {
  if (scan) {
    check_stacks(*scan);
  }
  format_for(file.path(), Content::tables).write_tables(file, tables, settings, scan);
}

}  // namespace osem
