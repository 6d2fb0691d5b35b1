// libFuzzer's entry. The environment variable OSEM_FUZZ_TARGET chooses the parser.
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "io/output/output_file.hpp"
#include "tests/fuzz/targets.hpp"

// The formats' writers share files with their parsers. The fuzzer never calls them, and is linked without the code that
// claims outputs, which needs every format's library.
namespace osem {

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
void OutputFile::write(const std::function<void(const FilePath&)>& /*fill*/) const {
  throw std::logic_error("a parser wrote a file");
}

void write_bytes(const FilePath& /*file*/, const std::vector<std::span<const std::byte>>& /*parts*/) {
  throw std::logic_error("a parser wrote a file");
}

}  // namespace osem

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const char* const target = std::getenv("OSEM_FUZZ_TARGET");
  osem::run_fuzz_target(target != nullptr ? target : "", {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
