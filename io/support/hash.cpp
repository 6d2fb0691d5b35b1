#include "io/support/hash.hpp"

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include "io/support/input_file.hpp"

namespace osem {
namespace {

std::string hexadecimal(XXH128_hash_t hash) { return fmt::format("{:016x}{:016x}", hash.high64, hash.low64); }

}  // namespace

std::string hash_text(std::string_view bytes) { return hexadecimal(XXH3_128bits(bytes.data(), bytes.size())); }

std::string hash_file(const FilePath& file) {
  constexpr Index block_bytes = Index{1} << 16;  // It stays in the cache from being read to being hashed.
  return about_file(file, [&] {
    const InputFile opened(file);
    XXH3_state_t state{};
    XXH3_128bits_reset(&state);
    for (Index at = 0; at < opened.size(); at += block_bytes) {
      const std::string block = opened.read(at, block_bytes);
      XXH3_128bits_update(&state, block.data(), block.size());
    }
    return hexadecimal(XXH3_128bits_digest(&state));
  });
}

}  // namespace osem
