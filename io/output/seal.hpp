// A mark near the end of a picture or a page, by which a later run knows that osem wrote it, and that it is still whole
// and unchanged. It holds a label and a checksum of the rest.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "data/support/file_error.hpp"

namespace osem {

/// That of a preview or a report: which run made it, and whether it names the patient.
std::string seal_label(const std::string& fingerprint, bool identifiers);

/// The label is one word of letters, digits and hyphens, or empty. A PNG gets a text chunk, and a page a comment.
std::string sealed_png(std::span<const unsigned char> png, const std::string& label);
std::string sealed_html(std::string page, const std::string& label);

/// The label, if the file has a seal that still holds.
std::optional<std::string> read_seal(const FilePath& file);

}  // namespace osem
