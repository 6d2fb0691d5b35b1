#include "data/support/buffer.hpp"

#include <cstdint>

#include "tests/support/catch.hpp"

namespace osem {
namespace {

TEST_CASE("a spare buffer serves one request of about its size, and no other") {
  constexpr std::size_t bytes = std::size_t{8} << 20U;
  const auto place_of = [](const Buffer<char>& buffer) { return reinterpret_cast<std::uintptr_t>(buffer.data()); };
  const SpareBuffers spares(4 * bytes);
  const std::uintptr_t freed = place_of(Buffer<char>(bytes));
  const Buffer<char> larger(bytes + bytes / 2);
  const Buffer<char> smaller(bytes / 2);
  const Buffer<char> alike(bytes - 100);
  const Buffer<char> next(bytes);
  CHECK(place_of(larger) != freed);
  CHECK(place_of(smaller) != freed);
  CHECK(place_of(alike) == freed);
  CHECK(place_of(next) != freed);
}

}  // namespace
}  // namespace osem
