#include "io/support/deflate.hpp"

#include <zlib.h>

#include <algorithm>
#include <new>
#include <stdexcept>
#include <string>

#include "data/slices.hpp"
#include "data/support/parallel.hpp"

namespace osem {
namespace {

/// It ends on a whole byte and refers to nothing before it, so blocks can be joined.
std::string deflate_block(std::span<const std::byte> block, Repeats repeats, bool is_last) {
  constexpr int memory_level = 8;
  constexpr std::size_t spare_bytes = 64;
  std::string packed(block.size() + block.size() / 4 + spare_bytes, '\0');
  z_stream stream{};
  // Floats hardly shrink at higher levels.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, memory_level,
                   repeats == Repeats::runs ? Z_RLE : Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<std::byte*>(block.data()));
  stream.avail_in = static_cast<uInt>(block.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const bool is_whole =
      deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH) == (is_last ? Z_STREAM_END : Z_OK) && stream.avail_out > 0;
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (!is_whole) {
    throw std::runtime_error("zlib could not compress an array");
  }
  return packed;
}

}  // namespace

void deflate_parts(const std::vector<std::span<const std::byte>>& parts, Repeats repeats,
                   const std::function<void(std::string_view bytes)>& append) {
  constexpr Index block_bytes = Index{1} << 17;
  constexpr Index blocks_held = 32;
  std::vector<std::span<const std::byte>> blocks;
  for (const std::span<const std::byte> part : parts) {
    for (const Range block : parts_of({0, std::ssize(part)}, block_bytes)) {
      blocks.push_back(part.subspan(block.begin, block.size()));
    }
  }
  for (const Range held : parts_of({0, std::ssize(blocks)}, blocks_held)) {
    std::vector<std::string> packed(held.size());
    parallel_for(held.size(),
                 [&](Index index) { packed[index] = deflate_block(blocks[held.begin + index], repeats, false); });
    std::ranges::for_each(packed, std::cref(append));
  }
  append(deflate_block({}, repeats, true));
}

}  // namespace osem
