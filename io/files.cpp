#include "io/files.hpp"

#include "data/metadata.hpp"
#include "data/physics/energy_windows.hpp"
#include "data/physics/window_photons.hpp"
#include "data/placement.hpp"
#include "data/slices.hpp"
#include "io/formats/formats.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/output/privacy.hpp"

namespace osem {
namespace {

/// Recognises the file's format, and returns read(that format).
template <class Read>
auto read_file(const FilePath& file, Read read) {
  return about_file(file, [&] { return read(input_format(file)); });
}

bool is_hdf5(const InputFormat& format) { return format.recognises == hdf5::is_hdf5; }

Volume read_upright(const InputFormat& format, const FilePath& file) { return upright(format.read_volume(file)); }

StackIndex usual_stack(const Acquisition& acquisition) {
  const std::optional<Index> window = usual_window(acquisition);
  if (!window) {
    throw InputError("has ", acquisition.windows.size(), " energy windows (", describe_windows(acquisition.windows),
                     "): name the stack to read");
  }
  if (acquisition.time_slots > 1) {
    throw InputError("has ", acquisition.time_slots, " time slots: name the stack to read");
  }
  return {*window, 0};
}

/// Has fill(format, destination) write the file, and its data file if the format has one.
template <class Fill>
void write_file(const OutputFile& file, Content content, Fill fill) {
  const OutputFormat& format = output_format(file.path(), content);
  if (format.data_ending == nullptr) {
    file.write([&](const FilePath& temporary) { fill(format, {file.path(), temporary}); });
    return;
  }
  const OutputFile data = file.with_ending(format.data_ending);
  file.write_with(data, [&](const FilePath& header, const FilePath& values) {
    fill(format, {file.path(), header, data.path(), values});
  });
}

void write_view(const OutputFile& file, VolumeView volume, const Attributes& settings) {
  const Attributes saved = disclosed(file, settings, volume.exam);
  write_file(file, Content::image,
             [&](const OutputFormat& format, const Destination& to) { format.write_volume(to, volume, saved); });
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

StoredTables read_tables(const FilePath& file, const TableHints& hints) {
  return read_file(file, [&](const InputFormat& format) {
    if (!is_hdf5(format)) {
      throw InputError("is ", format.name, ", which holds no tables: name an HDF5 file with /U, /S and /LSF");
    }
    return hdf5::read_tables(file, hints);
  });
}

std::shared_ptr<const ScanSource> open_scan(const FilePath& file) {
  return read_file(file, [&](const InputFormat& format) { return format.open_scan(file); });
}

Scan read_scan(const FilePath& file, const std::optional<Range>& slices, const std::optional<StackIndex>& stack) {
  return read_file(file, [&](const InputFormat& format) {
    const std::shared_ptr<const ScanSource> source = format.open_scan(file);
    const ScanHeader& header = source->header();
    const Range rows = select_slices(slices, header.shape.slices);
    return Scan({rows.size(), header.shape.views, header.shape.bins},
                source->read(rows, stack ? *stack : usual_stack(header.acquisition)), rows.begin);
  });
}

Volume read_volume(const FilePath& file_or_folder) {
  return read_file(file_or_folder, [&](const InputFormat& format) { return read_upright(format, file_or_folder); });
}

ImageHeader read_image_header(const FilePath& file_or_folder) {
  return read_file(file_or_folder, [&](const InputFormat& format) {
    if (const auto header = is_hdf5(format) ? hdf5::read_image_header(file_or_folder) : std::nullopt) {
      return *header;
    }
    const Volume volume = read_upright(format, file_or_folder);
    return ImageHeader{volume.image.shape(), volume.placement ? spacing_of(*volume.placement) : VoxelSpacing{}};
  });
}

Image read_image(const FilePath& file_or_folder, const std::optional<Range>& slices) {
  return read_file(file_or_folder, [&](const InputFormat& format) -> Image {
    if (auto part = is_hdf5(format) ? hdf5::read_image(file_or_folder, slices) : std::nullopt) {
      return std::move(*part);
    }
    const Image whole = read_upright(format, file_or_folder).image;
    return copy_slices(whole, select_slices(slices, whole.shape().slices));
  });
}

void check_output_format(const FilePath& file, Content content) { output_format(file, content); }

bool names_hdf5(const FilePath& file) { return output_format(file, Content::image).write_volume == hdf5::write_volume; }

void write_volume(const OutputFile& file, const Volume& volume, const Attributes& settings, const Image* deviation) {
  write_view(file, {volume.image, volume.placement, volume.units, volume.exam, deviation}, settings);
}

void write_image(const OutputFile& file, const Image& image, const VoxelSpacing& spacing, const Attributes& settings) {
  write_view(file, {.image = image, .units = find_units(settings)}, merged(describe(spacing), settings));
}

void write_scan(const OutputFile& file, ScanView scan, const Attributes& settings) {
  check_stacks(scan);
  const Attributes saved = without_layout(disclosed(file, settings, scan.acquisition.exam));
  write_file(file, Content::scan, [&](const OutputFormat& format, const Destination& to) {
    check_fits(format, scan);
    format.write_scan(to, scan, saved);
  });
}

void write_tables(const OutputFile& file, const StoredTables& tables, const Attributes& settings,
                  std::optional<ScanView> scan) {
  if (scan) {
    check_stacks(*scan);
  }
  Exam none;
  const Attributes saved = disclosed(file, settings, scan ? scan->acquisition.exam : none);
  write_file(file, Content::tables,
             [&](const OutputFormat& format, const Destination& to) { format.write_tables(to, tables, saved, scan); });
}

}  // namespace osem
