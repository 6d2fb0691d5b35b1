// A file is a signature, a version, the length of a header, that header as a Python dictionary, and the values.
// osem puts its settings after the values, where NumPy does not look.
#include "io/numpy/numpy.hpp"

#include <algorithm>
#include <charconv>
#include <map>

#include "data/metadata.hpp"
#include "data/support/memory_size.hpp"
#include "io/raw/raw.hpp"
#include "io/support/descriptor.hpp"

namespace osem::numpy {
namespace {

constexpr std::string_view signature = "\x93NUMPY";
constexpr std::string_view settings_mark = "\nosem ";
constexpr Index most_text_bytes = Index{1} << 20;

struct ArrayHeader {
  RawFile raw;
  Index offset_bytes = 0;
  bool fortran_order = false;
  Extents shape{};  ///< Always of three axes.
  Attributes settings{};
};

/// The dictionary from the value of this key on.
std::string_view value_of(std::string_view dictionary, const std::string& key) {
  const std::size_t found = dictionary.find("'" + key + "':");
  if (found == std::string::npos) {
    throw InputError("its header has no ", key, ": the file is damaged or cut short, so save it again");
  }
  return dictionary.substr(found + key.size() + 3);
}

/// From such as '<f4'.
RawFile parse_type(const FilePath& file, std::string_view value) {
  const std::map<std::string_view, const char*> types{
      {"b1", "uint8"},  {"i1", "int8"},   {"i2", "int16"},  {"i4", "int32"},   {"i8", "int64"},   {"u1", "uint8"},
      {"u2", "uint16"}, {"u4", "uint32"}, {"u8", "uint64"}, {"f2", "float16"}, {"f4", "float32"}, {"f8", "float64"}};
  const bool is_simple = value.size() > 2 && value[0] == '\'';
  const std::string_view code = is_simple ? value.substr(2, value.find('\'', 2) - 2) : "structured";
  const auto type = types.find(code);
  if (type == types.end()) {
    throw InputError("its dtype is ", code, ": osem reads real numbers of up to 64 bits, so save it as float32");
  }
  return {file, type->second, value[1] == '>' ? std::endian::big : std::endian::little};
}

/// From such as (3,10,13).
Extents parse_shape(std::string_view value) {
  value = value.substr(0, value.find(')'));
  Extents shape;
  for (std::size_t at = 0; (at = value.find_first_of("-0123456789", at)) != std::string::npos;
       at = value.find(',', at)) {
    std::from_chars(value.data() + at, value.data() + value.size(), shape.emplace_back());
  }
  if (shape.size() != 2 && shape.size() != 3) {
    throw InputError("has shape ", extents_text(shape),
                     ": it must be [slices, views, bins] or [slices, ny, nx], or the last two for one slice");
  }
  shape.insert(shape.begin(), 3 - shape.size(), 1);
  return shape;
}

Attributes read_settings(const InputFile& file, const ArrayHeader& header) {
  Index bytes = value_bytes(header.raw.type);
  for (const Index size : header.shape) {
    if (size < 1 || size > file.size() / bytes) {
      return {};
    }
    bytes *= size;
  }
  const std::string trailer = file.read(header.offset_bytes + bytes, most_text_bytes);
  return trailer.starts_with(settings_mark) ? parse_attributes(trailer.substr(settings_mark.size())) : Attributes{};
}

ArrayHeader read_header(const FilePath& path) {
  const InputFile file(path);
  const Index start = std::ssize(signature) + 2;
  const std::string length_bytes = file.read(start, file.read(start - 2, 1) > "\1" ? 4 : 2);  // By the version.
  Index length = 0;
  std::for_each(length_bytes.rbegin(), length_bytes.rend(), [&](unsigned char byte) { length = 256 * length + byte; });
  std::string dictionary = file.read(start + std::ssize(length_bytes), std::min(length, most_text_bytes));
  std::erase(dictionary, ' ');
  std::ranges::replace(dictionary, '"', '\'');
  ArrayHeader header{parse_type(path, value_of(dictionary, "descr")), start + std::ssize(length_bytes) + length,
                     value_of(dictionary, "fortran_order").starts_with("True"),
                     parse_shape(value_of(dictionary, "shape"))};
  header.settings = read_settings(file, header);
  return header;
}

template <class Shape>
Shape checked_shape(const ArrayHeader& header) {
  const Shape shape{header.shape[0], header.shape[1], header.shape[2]};
  check_shape(shape);
  return shape;
}

/// In C order.
Buffer<float> read_slices(const RawArray& array, const ArrayHeader& header, Range slices) {
  const Index rows = header.shape[1];
  const Index columns = header.shape[2];
  Buffer<float> values(slices.size() * rows * columns);
  if (!header.fortran_order) {
    array.read<float>(slices.begin * rows * columns, values);
    return values;
  }
  Buffer<float> plane(rows * header.shape[0]);
  for (Index column = 0; column < columns; ++column) {
    array.read<float>(column * std::ssize(plane), plane);
    for (Index row = 0; row < rows; ++row) {
      for (Index slice = 0; slice < slices.size(); ++slice) {
        values[(slice * rows + row) * columns + column] = plane[row * header.shape[0] + slices.begin + slice];
      }
    }
  }
  return values;
}

void write_array(const Destination& file, std::span<const float> values, const Extents& shape,
                 const Attributes& settings) {
  constexpr Index header_bytes = 128;  // Room for any three sizes, and a multiple of 64 as the format asks.
  std::string header = text(signature, '\1', '\0', static_cast<char>(header_bytes - signature.size() - 4), '\0',
                            "{'descr': '", std::endian::native == std::endian::little ? '<' : '>',
                            "f4', 'fortran_order': False, 'shape': (", shape[0], ", ", shape[1], ", ", shape[2], ")}");
  header.resize(header_bytes, ' ');
  header.back() = '\n';
  const std::string trailer = text(settings_mark, json_text(without_identity(settings)), '\n');
  write_bytes(file.temporary,
              {std::as_bytes(std::span(header)), std::as_bytes(values), std::as_bytes(std::span(trailer))});
}

}  // namespace

bool is_numpy(const InputFile& file) { return file.read(0, std::ssize(signature)) == signature; }

FileSummary read_summary(const FilePath& file) {
  const ArrayHeader header = read_header(file);
  return {.has_scan = true,
          .has_image = true,
          .arrays = {{"array", header.shape, header.raw.type}},
          .attributes = header.settings};
}

std::shared_ptr<const ScanSource> open_scan(const FilePath& file) {
  const ArrayHeader header = read_header(file);
  const auto shape = checked_shape<ScanShape>(header);
  return scan_source({.shape = shape,
                      .acquisition{.exam{.is_clinical = stems_from_clinic(header.settings)}},
                      .notes = {text("the array is read as [slices, views, bins]: ", shape.slices, " slices of ",
                                     shape.views, " views of ", shape.bins, " bins")}},
                     [header, array = RawArray(header.raw, header.offset_bytes, shape.size())](
                         Range rows, StackIndex /*stack*/) { return read_slices(array, header, rows); });
}

Volume read_volume(const FilePath& file) {
  const ArrayHeader header = read_header(file);
  const auto shape = checked_shape<ImageShape>(header);
  check_fits_memory("the image", shape.size() * Index{sizeof(float)});
  return {
      .image = Image(shape, read_slices({header.raw, header.offset_bytes, shape.size()}, header, {0, shape.slices})),
      .exam{.is_clinical = stems_from_clinic(header.settings)}};
}

void write_volume(const Destination& file, const VolumeView& volume, const Attributes& settings) {
  const ImageShape& shape = volume.image.shape();
  write_array(file, volume.image.values(), {shape.slices, shape.ny, shape.nx}, settings);
}

void write_scan(const Destination& file, const ScanView& scan, const Attributes& settings) {
  write_array(file, scan.spans.counts, {scan.shape.slices, scan.shape.views, scan.shape.bins}, settings);
}

}  // namespace osem::numpy
