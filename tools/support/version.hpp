// What this build is and has.
#pragma once

#include <string>

namespace osem {

/// Lines that give the version, the back ends and the build's options. It does not look for a GPU.
std::string version_text();

}  // namespace osem
