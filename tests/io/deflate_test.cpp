#include "io/support/deflate.hpp"

#include <zlib.h>

#include <random>
#include <string>

#include "data/support/parallel.hpp"
#include "tests/support/catch.hpp"

namespace osem {
namespace {

TEST_CASE("parts are deflated to one stream, which is the same on any number of threads") {
  // Noise that does not shrink, and then more blocks than are held at once.
  std::string plain(5'000'001, 'a');
  std::generate_n(plain.begin(), 300'000, [random = std::mt19937(1)]() mutable { return static_cast<char>(random()); });
  const auto all = std::as_bytes(std::span(plain));
  for (const Repeats repeats : {Repeats::any, Repeats::runs}) {
    const auto packed_on = [&](int threads) {
      const ThreadLimit limit(threads);
      std::string packed;
      deflate_parts({all.first(7), {}, all.subspan(7)}, repeats, [&](std::string_view more) { packed += more; });
      return packed;
    };
    std::string packed = packed_on(1);
    CHECK(packed.size() < 350'000);
    CHECK((packed == packed_on(3)));

    std::string unpacked(plain.size(), '\0');
    z_stream stream{};
    REQUIRE(inflateInit2(&stream, -MAX_WBITS) == Z_OK);
    stream.next_in = reinterpret_cast<Bytef*>(packed.data());
    stream.avail_in = static_cast<uInt>(packed.size());
    stream.next_out = reinterpret_cast<Bytef*>(unpacked.data());
    stream.avail_out = static_cast<uInt>(unpacked.size());
    CHECK(inflate(&stream, Z_FINISH) == Z_STREAM_END);
    CHECK(stream.avail_in == 0);
    inflateEnd(&stream);
    CHECK((unpacked == plain));
  }
}

}  // namespace
}  // namespace osem
