// The fields are read here, and not by nifti_clib, because conda-forge does not have that library. It also finds
// files by their endings, and turns NaN into 0.
#include "io/nifti/header.hpp"

#include <Eigen/Geometry>
#include <algorithm>
#include <cstring>
#include <map>

#include "data/metadata.hpp"
#include "data/placement.hpp"
#include "data/support/limits.hpp"

namespace osem::nifti {
namespace {

/// An array of T that starts at this byte of the header.
template <class T>
struct Field {
  std::size_t offset;
};

struct Version1 {
  static constexpr std::int32_t bytes = 348;
  static constexpr std::size_t magic = 344;
  static constexpr std::size_t descrip = 148;
  static constexpr Field<std::int16_t> dim{40}, datatype{70}, bitpix{72}, qform_code{252}, sform_code{254};
  static constexpr Field<float> pixdim{76}, vox_offset{108}, scl{112}, quatern{256}, qoffset{268}, srow{280};
  static constexpr Field<std::uint8_t> xyzt_units{123};
};

struct Version2 {
  static constexpr std::int32_t bytes = 540;
  static constexpr std::size_t magic = 4;
  static constexpr std::size_t descrip = 240;
  static constexpr Field<std::int16_t> datatype{12};
  static constexpr Field<std::int64_t> dim{16}, vox_offset{168};
  static constexpr Field<double> pixdim{104}, scl{176}, quatern{352}, qoffset{376}, srow{400};
  static constexpr Field<std::int32_t> qform_code{344}, sform_code{348}, xyzt_units{500};
};

constexpr Field<std::int32_t> sizeof_hdr{0};
constexpr Field<std::int32_t> esize{0};
constexpr Field<std::int32_t> ecode{4};
constexpr std::size_t descrip_bytes = 80;
constexpr Index extender_bytes = 4;
constexpr Index extension_start_bytes = 8;
constexpr int comment_extension = 6;
constexpr int float32_code = 16;
constexpr int millimetre_code = 2;

using Affine = Eigen::Matrix<double, 3, 4, Eigen::RowMajor>;

struct Fields {
  std::string bytes;
  bool swapped = false;

  template <class T>
  double operator()(Field<T> field, Index index = 0) const {
    std::array<char, sizeof(T)> value{};
    bytes.copy(value.data(), sizeof(T), field.offset + index * sizeof(T));
    if (swapped) {
      std::ranges::reverse(value);
    }
    return static_cast<double>(std::bit_cast<T>(value));
  }

  template <class T, class Value>
  void set(Field<T> field, Index index, Value value) {
    const auto stored = static_cast<T>(value);
    std::memcpy(&bytes[field.offset + index * sizeof(T)], &stored, sizeof(T));
  }
};

/// Between RAS and LPS, either way.
Affine other_frame(const Affine& affine) { return Affine::Zero() + Eigen::Vector3d(-1, -1, 1).asDiagonal() * affine; }

template <class V>
Affine read_qform(const Fields& get) {
  const Eigen::Vector3d axis(get(V::quatern, 0), get(V::quatern, 1), get(V::quatern, 2));
  // Rounding leaves a half turn's first part a little above 0, or not real.
  const double square = 1 - axis.squaredNorm();
  const Eigen::Quaterniond turn(square < 1e-7 ? 0 : std::sqrt(square), axis.x(), axis.y(), axis.z());
  const Eigen::Vector3d sizes(std::abs(get(V::pixdim, 1)), std::abs(get(V::pixdim, 2)),
                              std::abs(get(V::pixdim, 3)) * (get(V::pixdim, 0) < 0 ? -1 : 1));
  Affine affine;
  affine << turn.normalized().toRotationMatrix() * sizes.asDiagonal(),
      Eigen::Vector3d(get(V::qoffset, 0), get(V::qoffset, 1), get(V::qoffset, 2));
  return affine;
}

template <class V>
Affine read_sform(const Fields& get) {
  return Affine::NullaryExpr([&](Index row, Index column) { return get(V::srow, 4 * row + column); });
}

std::optional<Form> make_form(double code, const Affine& ras_mm) {
  if (code <= 0) {
    return std::nullopt;
  }
  const Affine affine = other_frame(ras_mm);
  const Frame frame = code == 1 ? Frame::scanner : code == 2 ? Frame::aligned : Frame::atlas;
  return Form{from_affine(std::span(affine.data(), affine.size())), frame};
}

std::string type_name(double code) {
  const std::map<double, const char*> types{{2, "uint8"},    {4, "int16"},    {8, "int32"},    {16, "float32"},
                                            {64, "float64"}, {256, "int8"},   {512, "uint16"}, {768, "uint32"},
                                            {1024, "int64"}, {1280, "uint64"}};
  if (!types.contains(code)) {
    throw InputError("its datatype is ", code,
                     ": osem reads real numbers of up to 64 bits, not colours or complex ones");
  }
  return types.at(code);
}

template <class V>
std::array<Index, 3> read_sizes(const Fields& get) {
  constexpr double most_axes = 7;
  constexpr double largest = 1e15;
  const double axes = get(V::dim);
  if (axes < 2 || axes > most_axes) {
    throw InputError("has ", axes, " dimensions: it needs 2 or 3");
  }
  std::array<Index, 3> sizes{1, 1, 1};
  for (Index axis = 1; axis <= static_cast<Index>(axes); ++axis) {
    const double size = std::min(get(V::dim, axis), largest);
    if (axis <= 3) {
      sizes[axis - 1] = static_cast<Index>(size);
    } else if (size > 1) {
      throw InputError("has ", size, " volumes along its axis ", axis, ": save each to a file of its own");
    }
  }
  return sizes;
}

/// Reads all that lies between the header and the values.
Attributes read_extensions(GzipReader& file, Index bytes, bool swapped) {
  const std::string all = file.read(std::min(bytes, limits::header_bytes));
  file.skip(bytes - std::ssize(all));
  for (Index at = extender_bytes; at + extension_start_bytes <= std::ssize(all) && all[0] != 0;) {
    const Fields get{all.substr(at, extension_start_bytes), swapped};
    const Index size = std::max(static_cast<Index>(get(esize)), extension_start_bytes);
    if (get(ecode) == comment_extension) {
      const std::string comment = all.substr(at + extension_start_bytes, size - extension_start_bytes);
      if (Attributes own = parse_attributes(comment.substr(0, comment.find('\0'))); own.contains("osem_content")) {
        return own;
      }
    }
    at += size;
  }
  return {};
}

template <class V>
Header read_version(GzipReader& file, Fields get) {
  get.bytes += file.read(V::bytes - std::ssize(get.bytes));
  if (get.bytes[V::magic + 1] != '+') {
    throw InputError("is the header of a .hdr and .img pair: save the pair as one .nii file");
  }
  const int unit = static_cast<int>(get(V::xyzt_units)) % 8;
  const double mm_per_unit = unit == 1 ? 1000 : unit == 3 ? 0.001 : 1;
  const std::string description = get.bytes.substr(V::descrip, descrip_bytes);
  constexpr std::endian other = std::endian::native == std::endian::little ? std::endian::big : std::endian::little;
  Header header{.sizes = read_sizes<V>(get),
                .sform = make_form(get(V::sform_code), mm_per_unit * read_sform<V>(get)),
                .qform = make_form(get(V::qform_code), mm_per_unit * read_qform<V>(get)),
                .description = description.substr(0, description.find('\0')),
                .type = type_name(get(V::datatype)),
                .byte_order = get.swapped ? other : std::endian::native};
  for (Index axis = 0; axis < 3; ++axis) {
    header.spacing_mm[axis] = mm_per_unit * get(V::pixdim, axis + 1);
  }
  if (std::isfinite(get(V::scl)) && get(V::scl) != 0) {
    header.slope = get(V::scl);
    header.intercept = std::isfinite(get(V::scl, 1)) ? get(V::scl, 1) : 0;
  }
  const double offset = std::max<double>(get(V::vox_offset), V::bytes + extender_bytes);
  if (!(offset <= static_cast<double>(file.most_bytes()))) {
    throw InputError("its vox_offset is ", offset, ", past the end of the file: copy or export it again");
  }
  constexpr Index most_extension_bytes = Index{1} << 28;
  if (offset > most_extension_bytes) {
    throw InputError("has ", offset, " bytes of extensions, and osem takes at most ", most_extension_bytes,
                     ": save it without them");
  }
  header.offset_bytes = static_cast<Index>(offset);
  header.attributes = read_extensions(file, header.offset_bytes - V::bytes, get.swapped);
  return header;
}

/// The fields of version 1, and as many of version 2, if the file starts with either.
std::optional<Fields> read_start(GzipReader& file) {
  Fields get{file.read_up_to(Version1::bytes)};
  for (const bool swapped : {false, true}) {
    get.swapped = swapped;
    if (std::ssize(get.bytes) == Version1::bytes &&
        (get(sizeof_hdr) == Version1::bytes || get(sizeof_hdr) == Version2::bytes)) {
      const std::string magic =
          get.bytes.substr(get(sizeof_hdr) == Version1::bytes ? Version1::magic : Version2::magic, 3);
      return magic == "n+1" || magic == "ni1" || magic == "n+2" || magic == "ni2" ? std::optional(get) : std::nullopt;
    }
  }
  return std::nullopt;
}

void set_forms(Fields& fields, const Form& form) {
  using V = Version1;
  const Affine affine = other_frame(Affine::Map(affine_of(form.placement).data()));
  const int frame = static_cast<int>(form.frame);
  fields.set(V::sform_code, 0, frame);
  for (Index index = 0; index < affine.size(); ++index) {
    fields.set(V::srow, index, affine(index / 4, index % 4));
  }

  Eigen::Matrix3d axes = affine.leftCols<3>().colwise().normalized();
  const double handedness = axes.determinant() < 0 ? -1 : 1;
  axes.col(2) *= handedness;
  if (!axes.isUnitary(1e-4)) {
    return;  // A qform cannot hold a shear.
  }
  const Eigen::Quaterniond turn = Eigen::Quaterniond(axes).normalized();
  fields.set(V::qform_code, 0, frame);
  fields.set(V::pixdim, 0, handedness);
  for (Index axis = 0; axis < 3; ++axis) {
    fields.set(V::quatern, axis, turn.vec()[axis] * (turn.w() < 0 ? -1 : 1));
    fields.set(V::qoffset, axis, affine(axis, 3));
  }
}

}  // namespace

bool has_signature(GzipReader& file) { return read_start(file).has_value(); }

Header read_header(GzipReader& file) {
  const std::optional<Fields> get = read_start(file);
  if (!get) {
    throw InputError("is not a NIfTI file");
  }
  return (*get)(sizeof_hdr) == Version1::bytes ? read_version<Version1>(file, *get)
                                               : read_version<Version2>(file, *get);
}

std::string header_bytes(const Header& header) {
  using V = Version1;
  constexpr Index extension_step = 16;
  Fields extension{std::string(extension_start_bytes, '\0') + json_text(header.attributes)};
  extension.bytes.resize(round_up(std::ssize(extension.bytes), extension_step));
  extension.set(esize, 0, extension.bytes.size());
  extension.set(ecode, 0, comment_extension);

  Fields fields{std::string(V::bytes + extender_bytes, '\0')};
  fields.set(sizeof_hdr, 0, V::bytes);
  for (Index index = 0; index < 8; ++index) {
    const bool is_axis = index >= 1 && index <= 3;
    if (is_axis && header.sizes[index - 1] > std::numeric_limits<std::int16_t>::max()) {
      throw InputError("NIfTI-1 cannot hold ", header.sizes[index - 1], " values along one axis: write HDF5 instead");
    }
    fields.set(V::dim, index, is_axis ? header.sizes[index - 1] : index == 0 ? 3 : 1);
    fields.set(V::pixdim, index, is_axis ? header.spacing_mm[index - 1] : 1);
  }
  fields.set(V::datatype, 0, float32_code);
  fields.set(V::bitpix, 0, 8 * sizeof(float));
  fields.set(V::vox_offset, 0, fields.bytes.size() + extension.bytes.size());
  fields.set(V::scl, 0, 1);
  fields.set(V::xyzt_units, 0, millimetre_code);
  if (header.sform) {
    set_forms(fields, *header.sform);
  }
  header.description.copy(&fields.bytes[V::descrip], descrip_bytes - 1);
  std::string_view("n+1").copy(&fields.bytes[V::magic], 3);
  fields.bytes[V::bytes] = 1;  // An extension follows.
  return fields.bytes + extension.bytes;
}

}  // namespace osem::nifti
