#include "io/nifti/nifti.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "data/memory_size.hpp"
#include "io/letter_case.hpp"
#include "io/metadata.hpp"
#include "io/nifti/header.hpp"
#include "io/placement.hpp"
#include "io/raw.hpp"

namespace osem::nifti {
namespace {

/// "image" or "scan" if osem wrote the file, and otherwise empty.
std::string content_of(const Header& header) { return find_text(header.attributes, "osem_content"); }

Header read_header(const FilePath& file) {
  GzipReader reader(file);
  return read_header(reader);
}

bool is_length(double value) { return std::isfinite(value) && value > 0; }

/// The header holds float32, which turns 4.42 into 4.4200000763.
double tidy(double value) {
  std::array<char, 32> letters{};
  const char* end = std::to_chars(letters.data(), letters.data() + letters.size(), static_cast<float>(value)).ptr;
  std::from_chars(letters.data(), end, value);
  return value;
}

/// Of each plane along the third axis, these rows. The sizes must have been checked.
Buffer<float> read_rows(GzipReader& file, const Header& header, Range rows) {
  const auto [columns, all_rows, planes] = header.sizes;
  const Index row_bytes = columns * value_bytes(header.type);
  if (file.most_bytes() / row_bytes < all_rows * planes) {
    throw InputError("is cut short: it is too small for ", columns, " x ", all_rows, " x ", planes, " ", header.type,
                     " values; copy or export it again");
  }
  const Index block_rows = divide_up(Index{1} << 20, row_bytes);
  Buffer<float> values(planes * rows.size() * columns);
  for (Index plane = 0; plane < planes; ++plane) {
    file.skip(rows.begin * row_bytes);
    // In blocks, so that a file which claims more than it holds is found out before much memory is touched.
    for (Index row = 0; row < rows.size(); row += block_rows) {
      const Index count = std::min(block_rows, rows.size() - row);
      decode_values(header.type, header.byte_order, file.read(count * row_bytes).data(),
                    std::span(values).subspan((plane * rows.size() + row) * columns, count * columns));
    }
    file.skip((all_rows - rows.end) * row_bytes);
  }
  file.finish();
  if (header.slope != 1 || header.intercept != 0) {
    std::ranges::for_each(values,
                          [&](float& value) { value = static_cast<float>(value * header.slope + header.intercept); });
  }
  return values;
}

/// Whether this step is more along the patient's length than across it.
bool is_axial(const Point& step) { return std::abs(step[2]) > std::hypot(step[0], step[1]); }

bool rows_rise(const Header& header) {
  return header.placement && is_axial(header.placement->steps_mm[1]) && header.placement->steps_mm[1][2] > 0;
}

ScanHeader describe_scan(const Header& header) {
  if (content_of(header) == "image") {
    throw InputError("holds an image, which is already reconstructed: name a scan, which holds projections");
  }
  const auto [bins, rows, views] = header.sizes;
  ScanHeader scan{.shape = {rows, views, bins},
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
  if (header.placement && header.placement->origin_mm != Point{} && is_axial(header.placement->steps_mm[2])) {
    scan.findings.push_back(doubt(
        Check::header, "its affine is that of transverse slices, so it may be an image that is already reconstructed"));
  }
  return scan;
}

std::optional<Placement> volume_placement(const Header& header, const ImageShape& shape) {
  if (!header.placement) {
    const bool has_sizes = std::ranges::all_of(header.spacing_mm, is_length) && header.spacing_mm != Point{1, 1, 1};
    const auto [x, y, z] = header.spacing_mm;
    return has_sizes ? std::optional(centred_placement(shape, Point{tidy(x), tidy(y), tidy(z)})) : std::nullopt;
  }
  Placement placement = *header.placement;
  for (Point& step : placement.steps_mm) {
    std::ranges::transform(step, step.begin(), tidy);
  }
  // A scanner's frame has a true origin, wherever that is. In any other, an affine that starts at 0 was made from
  // voxel sizes alone; osem's own then has 0 in the middle.
  const Point& origin = placement.origin_mm;
  const Point last = reversed(reversed(reversed(placement, 0, shape.nx), 1, shape.ny), 2, shape.slices).origin_mm;
  constexpr double rounding_mm = 1e-3;
  const bool is_centred = std::hypot(origin[0] + last[0], origin[1] + last[1], origin[2] + last[2]) < rounding_mm;
  placement.has_position =
      placement.has_position || (origin != Point{} && !(is_centred && content_of(header) == "image"));
  return placement;
}

void write_file(const OutputFile& file, const Header& header, std::span<const float> values) {
  file.write([&](const FilePath& temporary) {
    const std::string bytes = header_bytes(header);
    const auto write = lower_case(file.path().string()).ends_with(".gz") ? write_gzip : write_bytes;
    write(temporary, {std::as_bytes(std::span(bytes)), std::as_bytes(values)});
  });
}

}  // namespace

bool is_nifti(const FilePath& file) {
  GzipReader reader(file);
  return has_signature(reader);
}

FileSummary read_summary(const FilePath& file) {
  const Header header = read_header(file);
  FileSummary summary{.has_scan = content_of(header) != "image",
                      .has_image = content_of(header) != "scan",
                      .arrays = {{"data", {header.sizes.begin(), header.sizes.end()}, header.type}},
                      .attributes = header.attributes};
  summary.attributes.erase("osem_content");
  summary.attributes.erase("values_crc32");
  return summary;
}

ScanHeader read_scan_header(const FilePath& file) { return describe_scan(read_header(file)); }

ScanArrays read_scan_arrays(const FilePath& file, Range slices, StackIndex /*stack*/) {
  GzipReader reader(file);
  const Header header = read_header(reader);
  const auto [rows, views, bins] = describe_scan(header).shape;
  const Range stored = rows_rise(header) ? Range{rows - slices.end, rows - slices.begin} : slices;
  Buffer<float> counts = swap_outer_axes(read_rows(reader, header, stored), views, slices.size());
  if (rows_rise(header)) {
    reverse_outer_axis(counts, slices.size());
  }
  return {std::move(counts)};
}

Volume read_volume(const FilePath& file) {
  GzipReader reader(file);
  const Header header = read_header(reader);
  if (content_of(header) == "scan") {
    throw InputError("holds projections, not a volume: name an image, or reconstruct this scan first");
  }
  const ImageShape shape{header.sizes[2], header.sizes[1], header.sizes[0]};
  check_shape(shape);
  check_fits_memory("the image", shape.size() * Index{sizeof(float)});
  Image image(shape, read_rows(reader, header, {0, shape.ny}));
  // Scripts copy an image's header to a mask or a mu map, and the extension with its units comes along.
  const bool is_unchanged = find_text(header.attributes, "values_crc32") == checksum(image.values());
  Volume volume{std::move(image), volume_placement(header, shape),
                is_unchanged ? find_units(header.attributes) : Units::unknown, find_study(header.attributes)};
  return is_unchanged ? std::move(volume) : ready_for_grid(std::move(volume));
}

void write_volume(const OutputFile& file, const VolumeView& volume, const Attributes& settings) {
  const ImageShape& shape = volume.image.shape();
  Placement placement = placement_or_centred(volume, settings);
  for (std::size_t part = 0; part < 3 && !placement.has_position; ++part) {
    const auto& [x, y, z] = placement.steps_mm;
    placement.origin_mm[part] =
        -(static_cast<double>(shape.nx - 1) * x[part] + static_cast<double>(shape.ny - 1) * y[part] +
          static_cast<double>(shape.slices - 1) * z[part]) /
        2;
  }
  Attributes own = without_identity(merged(merged(describe(volume.units), describe(volume.study)), settings));
  own["osem_content"] = "image";
  own["values_crc32"] = checksum(volume.image.values());
  const std::string units = find_text(own, "units");
  write_file(file,
             {.sizes = {shape.nx, shape.ny, shape.slices},
              .spacing_mm = voxel_sizes_mm(placement),
              .placement = placement,
              .description = text("osem image", units.empty() ? "" : " in ", units),
              .attributes = own},
             volume.image.values());
}

void write_scan(const OutputFile& file, const ScanView& scan, const Attributes& settings) {
  const auto [rows, views, bins] = scan.shape;
  const double bin_mm = scan.geometry.bin_size_mm.value_or(1);
  const double row_mm = scan.geometry.slice_size_mm.value_or(bin_mm);
  const double fall_mm = scan.acquisition.axis.rows_run_to_feet ? row_mm : -row_mm;
  write_file(file,
             {.sizes = {bins, rows, views},
              .spacing_mm = {bin_mm, row_mm, 1},
              .placement = Placement{.steps_mm = {Point{bin_mm, 0, 0}, Point{0, 0, -fall_mm}, Point{0, 1, 0}}},
              .description = "osem projections: bin, row, view",
              .attributes = merged({{"osem_content", "scan"}}, without_identity(settings))},
             swap_outer_axes(scan.spans.counts, rows, views));
}

}  // namespace osem::nifti
