// Text in any of DICOM's character sets. DCMTK's converter lacks the Japanese and Chinese ones of ISO 2022.
#pragma once

#include <string>
#include <string_view>

namespace osem::dicom {

/// Whether it reads the same in every set.
bool is_ascii(std::string_view stored);

/// `declared` is Specific Character Set. Latin-1 stands for the default, and bytes that the set lacks are left out.
std::string decoded(std::string_view stored, std::string_view declared);

}  // namespace osem::dicom
