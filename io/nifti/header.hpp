// The header of a .nii file. NIfTI's coordinates are RAS: x to the right, y to the front, z to the head.
// Here they have been turned into osem's, so x and y have the other sign.
#pragma once

#include <bit>

#include "data/attributes.hpp"
#include "data/volume.hpp"
#include "io/nifti/gzip.hpp"

namespace osem::nifti {

/// What a form's coordinates are measured in.
enum class Frame { scanner = 1, aligned, atlas };

struct Form {
  Placement placement;  ///< Only its numbers.
  Frame frame = Frame::aligned;
};

struct Header {
  std::array<Index, 3> sizes{};  ///< The first axis is the fastest.
  Point spacing_mm{};
  /// Each is absent if its code is 0. Both are written alike, from the sform.
  std::optional<Form> sform{};
  std::optional<Form> qform{};
  std::string description{};
  Attributes attributes{};  ///< From osem's own extension.
  std::string type = "float32";
  std::endian byte_order = std::endian::native;
  double slope = 1;
  double intercept = 0;
  Index offset_bytes = 0;  ///< Of the first value.
};

bool has_signature(GzipReader& file);
/// Reads version 1 or 2, and leaves the file at the first value. Errors are InputError, without the file's name.
Header read_header(GzipReader& file);
/// All that comes before the values, in version 1, for unscaled float32 in this machine's byte order.
std::string header_bytes(const Header& header);

}  // namespace osem::nifti
