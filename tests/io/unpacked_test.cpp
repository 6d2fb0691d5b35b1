#include "io/support/unpacked.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <thread>

#include "tests/support/catch.hpp"

namespace osem {
namespace {

TEST_CASE("a part is unpacked once for each version of its file") {
  const FilePath path = std::filesystem::temp_directory_path() / text("osem-unpacked-test-", getpid());
  const Descriptor source(path, O_RDWR | O_CREAT);
  unlink(path.c_str());
  int unpackings = 0;
  const auto unpack = [&](const AppendBytes& append) {
    std::byte value{};
    REQUIRE(read_at(*source, 0, {&value, 1}));
    append({&value, 1});
    ++unpackings;
  };
  for (const std::byte stored : {std::byte{7}, std::byte{9}}) {
    write_at(*source, 0, {&stored, 1});
    // A file that has only just changed is not copied.
    for (int attempt = 0; attempt < 500 && !unpacked_copy(*source, "all", unpack); ++attempt) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    const auto copy = unpacked_copy(*source, "all", unpack);
    REQUIRE(copy);
    std::byte value{};
    CHECK((read_at(**copy, 0, {&value, 1}) && value == stored));
  }
  CHECK(unpackings == 2);
}

}  // namespace
}  // namespace osem
