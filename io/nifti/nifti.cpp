#include "io/nifti/nifti.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "data/support/memory_size.hpp"
#include "data/support/words.hpp"
#include "io/nifti/forms.hpp"
#include "io/raw/raw.hpp"

namespace osem::nifti {
namespace {

/// "image" or "scan" if osem wrote the file, and otherwise empty.
std::string content_of(const Header& header) { return find_text(header.attributes, "osem_content"); }

/// A file whose header has been read, and which is long enough for it as far as can be told.
struct OpenFile {
  explicit OpenFile(const FilePath& path) : reader(InputFile(path)), header(read_header(reader)) {
    const auto [columns, rows, planes] = header.sizes;
    const Index most_values = (reader.most_bytes() - header.offset_bytes) / value_bytes(header.type);
    if (std::min({columns, rows, planes}) > 0 && most_values / columns / rows < planes) {
      throw InputError("is cut short: it is too small for ", columns, " x ", rows, " x ", planes, " ", header.type,
                       " values; copy or export it again");
    }
  }

  GzipReader reader;
  Header header;
  std::mutex mutex;
};

bool is_length(double value) { return std::isfinite(value) && value > 0; }

/// Of each plane along the third axis, these rows. The sizes must have been checked.
Buffer<float> read_rows(GzipReader& file, const Header& header, Range rows) {
  const auto [columns, all_rows, planes] = header.sizes;
  const Index row_bytes = columns * value_bytes(header.type);
  const Index block_rows = divide_up(Index{1} << 20, row_bytes);
  Buffer<float> values(planes * rows.size() * columns);
  for (Index plane = 0; plane < planes; ++plane) {
    file.seek(header.offset_bytes + (plane * all_rows + rows.begin) * row_bytes);
    // In blocks, so that a file which claims more than it holds is found out before much memory is touched.
    for (Index row = 0; row < rows.size(); row += block_rows) {
      const Index count = std::min(block_rows, rows.size() - row);
      decode_values(header.type, header.byte_order, file.read(count * row_bytes).data(),
                    std::span(values).subspan((plane * rows.size() + row) * columns, count * columns));
    }
  }
  file.finish(header.offset_bytes + planes * all_rows * row_bytes);
  if (header.slope != 1 || header.intercept != 0) {
    std::ranges::for_each(values,
                          [&](float& value) { value = static_cast<float>(value * header.slope + header.intercept); });
  }
  return values;
}

/// Whether this step is more along the patient's length than across it.
bool is_axial(const Point& step) { return std::abs(step[2]) > std::hypot(step[0], step[1]); }

bool rows_rise(const Header& header) {
  const std::optional<Form> form = chosen_form(header);
  return form && is_axial(form->placement.steps_mm[1]) && form->placement.steps_mm[1][2] > 0;
}

ScanHeader describe_scan(const Header& header) {
  if (content_of(header) == "image") {
    throw InputError("holds an image, which is already reconstructed: name a scan, which holds projections");
  }
  const auto [bins, rows, views] = header.sizes;
  ScanHeader scan{.shape = {rows, views, bins},
                  .acquisition{.exam{.is_clinical = stems_from_clinic(header.attributes)}},
                  .notes = {text("the axes are read as bin, row and view: ", views, " projections of ", bins,
                                 " bins and ", rows, " rows")}};
  check_shape(scan.shape);
  // Writers put 1 where they know no size.
  if (const auto [bin_mm, row_mm, unused] = header.spacing_mm;
      is_length(bin_mm) && is_length(row_mm) && (bin_mm != 1 || row_mm != 1)) {
    scan.geometry.bin_size_mm = tidy(bin_mm);
    scan.geometry.slice_size_mm = tidy(row_mm);
  }
  if (rows_rise(header)) {
    scan.notes.emplace_back("by the affine, the rows run from the feet to the head, so they are read backwards");
  }
  if (const std::optional<Form> form = chosen_form(header);
      form && form->placement.origin_mm != Point{} && is_axial(form->placement.steps_mm[2])) {
    scan.findings.push_back(doubt(
        Check::header, "its affine is that of transverse slices, so it may be an image that is already reconstructed"));
  }
  return scan;
}

void write_file(const Destination& file, const Header& header, std::span<const float> values) {
  const std::string bytes = header_bytes(header);
  const auto write = lower_case(file.name.string()).ends_with(".gz") ? write_gzip : write_bytes;
  write(file.temporary, {std::as_bytes(std::span(bytes)), std::as_bytes(values)});
}

}  // namespace

bool is_nifti(const InputFile& file) {
  GzipReader reader(file);
  return has_signature(reader);
}

FileSummary read_summary(const FilePath& file) {
  const Header header = OpenFile(file).header;
  FileSummary summary{.has_scan = content_of(header) != "image",
                      .has_image = content_of(header) != "scan",
                      .arrays = {{"data", {header.sizes.begin(), header.sizes.end()}, header.type}},
                      .attributes = header.attributes};
  for (const char* name :
       {"osem_content", "values_crc32", "from_axis", "has_direction", "centre_x_mm", "centre_y_mm"}) {
    summary.attributes.erase(name);
  }
  return summary;
}

std::shared_ptr<const ScanSource> open_scan(const FilePath& file) {
  const auto opened = std::make_shared<OpenFile>(file);
  return scan_source(describe_scan(opened->header), [opened](Range slices, StackIndex /*stack*/) {
    const Header& header = opened->header;
    const auto [bins, rows, views] = header.sizes;
    const Range stored = rows_rise(header) ? Range{rows - slices.end, rows - slices.begin} : slices;
    const std::scoped_lock lock(opened->mutex);
    opened->reader.unpack();
    Buffer<float> counts = swap_outer_axes(read_rows(opened->reader, header, stored), views, slices.size());
    if (rows_rise(header)) {
      reverse_outer_axis(counts, slices.size());
    }
    return counts;
  });
}

Volume read_volume(const FilePath& file) {
  OpenFile opened(file);
  const Header& header = opened.header;
  if (content_of(header) == "scan") {
    throw InputError("holds projections, not a volume: name an image, or reconstruct this scan first");
  }
  const ImageShape shape{header.sizes[2], header.sizes[1], header.sizes[0]};
  check_shape(shape);
  check_fits_memory("the image", shape.size() * Index{sizeof(float)});
  Image image(shape, read_rows(opened.reader, header, {0, shape.ny}));
  // Scripts copy an image's header to a mask or a mu map, and the extension with its units comes along.
  const bool is_unchanged = find_text(header.attributes, "values_crc32") == checksum(image.values());
  Volume volume{.image = std::move(image),
                .units = is_unchanged ? find_units(header.attributes) : Units::unknown,
                .exam = find_exam(header.attributes)};
  place_volume(header, volume);
  return volume;
}

void write_volume(const Destination& file, const VolumeView& volume, const Attributes& settings) {
  const ImageShape& shape = volume.image.shape();
  Attributes own = without_identity(merged(merged(describe(volume.units), describe(volume.exam)), settings));
  own["osem_content"] = "image";
  own["values_crc32"] = checksum(volume.image.values());
  const std::string units = find_text(own, "units");
  Header header{.sizes = {shape.nx, shape.ny, shape.slices},
                .description = text("osem image", units.empty() ? "" : " in ", units),
                .attributes = own};
  store_placement(shape, placement_or_centred(volume, settings), header);
  write_file(file, header, volume.image.values());
}

void write_scan(const Destination& file, const ScanView& scan, const Attributes& settings) {
  const auto [rows, views, bins] = scan.shape;
  const double bin_mm = scan.geometry.bin_size_mm.value_or(1);
  const double row_mm = scan.geometry.slice_size_mm.value_or(bin_mm);
  const double fall_mm = scan.acquisition.axis.rows_run_to_feet ? row_mm : -row_mm;
  write_file(file,
             {.sizes = {bins, rows, views},
              .spacing_mm = {bin_mm, row_mm, 1},
              .sform = Form{{.steps_mm = {Point{bin_mm, 0, 0}, Point{0, 0, -fall_mm}, Point{0, 1, 0}}}},
              .description = "osem projections: bin, row, view",
              .attributes = merged({{"osem_content", "scan"}}, without_identity(settings))},
             swap_outer_axes(scan.spans.counts, rows, views));
}

}  // namespace osem::nifti
