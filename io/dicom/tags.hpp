// DICOM's attributes. The standard's have DCMTK's names, such as DCM_Rows, and the makers' private ones are here.
#pragma once

#include <dcmtk/dcmdata/dcdeftag.h>

#include <cstdint>
#include <string>

#include "data/support/error.hpp"

namespace osem::dicom {

struct Tag {
  constexpr Tag(std::uint16_t group_number, std::uint16_t element_number)
      : group(group_number), element(element_number) {}
  Tag(const DcmTagKey& key) : Tag(key.getGroup(), key.getElement()) {}  // NOLINT(google-explicit-constructor)

  std::uint16_t group;
  std::uint16_t element;

  /// As users can look it up: "Rows (0028,0010)".
  explicit operator TextPart() const;
};

/// An attribute in whichever block of its group the creator has taken.
struct PrivateTag {
  const char* creator;
  std::uint16_t group;
  std::uint16_t offset;
};

/// The standard's, such as "PatientID".
std::string keyword(Tag tag);

namespace tags {

inline constexpr PrivateTag mediso_radii{"MEDISO-1", 0x0009, 0x26};
inline constexpr PrivateTag siemens_pixel_scale{"SIEMENS MED NM", 0x0033, 0x38};
inline constexpr PrivateTag siemens_registration{"SIEMENS MED NM", 0x0043, 0x02};
inline constexpr PrivateTag siemens_hole_length{"SIEMENS MED NM", 0x0061, 0x55};
inline constexpr PrivateTag siemens_hole_width{"SIEMENS MED NM", 0x0061, 0x56};
inline constexpr PrivateTag siemens_septum{"SIEMENS MED NM", 0x0061, 0x83};

// GE's are always in the first block, whose creator is often blanked.
inline constexpr Tag ge_creator{0x0055, 0x0010};
inline constexpr Tag ge_detector_sequence{0x0055, 0x1022};
inline constexpr Tag ge_view_offsets{0x0013, 0x101E};

}  // namespace tags
}  // namespace osem::dicom
