#include "data/support/memory_size.hpp"

#include <fmt/core.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>

#include "data/support/error.hpp"

namespace osem {

Index control_group_limit() {
  Index lowest = std::numeric_limits<Index>::max();
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.starts_with("0::");
    const std::size_t start = line.find(":/");
    if (start == std::string::npos || (!is_unified && line.find(":memory:") == std::string::npos)) {
      continue;
    }
    std::filesystem::path folder = is_unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (const auto& part : std::filesystem::path("./" + line.substr(start + 2))) {
      folder /= part;
      if (Index limit = 0; std::ifstream(folder / (is_unified ? "memory.max" : "memory.limit_in_bytes")) >> limit) {
        lowest = std::min(lowest, limit);
      }
    }
  }
  return lowest;
}

namespace {

Index measure_memory() {
  struct sysinfo system {};
  if (sysinfo(&system) != 0) {
    return std::numeric_limits<Index>::max();
  }
  const auto bytes = [&](unsigned long units) { return static_cast<Index>(units * system.mem_unit); };
  return std::min(bytes(system.totalram), control_group_limit()) + bytes(system.totalswap);
}

}  // namespace

Index machine_memory_bytes() {
  static const Index bytes = measure_memory();
  return bytes;
}

std::string shortfall_text(Index bytes) {
  constexpr double bytes_per_gb = 1e9;
  return fmt::format("takes {:.1f} GB of memory, and this computer has {:.1f} GB",
                     static_cast<double>(bytes) / bytes_per_gb,
                     static_cast<double>(machine_memory_bytes()) / bytes_per_gb);
}

void check_fits_memory(const std::string& what, Index bytes) {
  if (bytes > machine_memory_bytes()) {
    throw InputError("holding ", what, " ", shortfall_text(bytes), ": check the sizes, or use a larger computer");
  }
}

}  // namespace osem
