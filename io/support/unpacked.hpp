// What can only be unpacked whole, but is read in pieces, is unpacked once: into a file with no name in TMPDIR, or else
// /var/tmp. The copies that were used last are kept, each for one version of its file. Any thread may ask for one.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "io/support/descriptor.hpp"

namespace osem {

using AppendBytes = std::function<void(std::span<const std::byte>)>;

/// What `unpack` appends, now or in an earlier call for this part of the open file `source`, as the file is now. Null
/// if there is no room for it, and the caller must then unpack what it needs.
std::shared_ptr<const Descriptor> unpacked_copy(int source, const std::string& part,
                                                const std::function<void(const AppendBytes&)>& unpack);

}  // namespace osem
