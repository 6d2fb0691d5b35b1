// libFuzzer's entry. The environment variable OSEM_FUZZ_TARGET chooses the parser.
#include <cstdint>
#include <cstdlib>

#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const char* const target = std::getenv("OSEM_FUZZ_TARGET");
  osem::run_fuzz_target(target != nullptr ? target : "", {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
