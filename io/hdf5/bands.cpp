#include "io/hdf5/bands.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>
#include <vector>

#include "io/support/unpacked.hpp"

namespace osem::hdf5 {
namespace {

using Box = std::array<Range, 3>;
using Sides = std::array<hsize_t, 3>;

Index values_in(const Box& box) { return box[0].size() * box[1].size() * box[2].size(); }

/// Boxes of whole chunks that fill the band, each of a few megabytes unless one chunk is more. Its copy holds them in
/// this order.
std::vector<Box> blocks_of(const Box& band, const Sides& chunk) {
  constexpr Index block_values = Index{1} << 19;
  std::array<Index, 3> sides{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    sides[axis] = std::min(band[axis].size(), static_cast<Index>(chunk[axis]));
  }
  for (std::size_t axis = 3; axis-- > 0;) {
    const Index times = std::max<Index>(1, block_values / (sides[0] * sides[1] * sides[2]));
    sides[axis] = std::min(band[axis].size(), sides[axis] * times);
  }
  const auto from = [&](std::size_t axis, Index first) {
    return Range{first, std::min(first + sides[axis], band[axis].end)};
  };
  std::vector<Box> blocks;
  for (Index i = band[0].begin; i < band[0].end; i += sides[0]) {
    for (Index j = band[1].begin; j < band[1].end; j += sides[1]) {
      for (Index k = band[2].begin; k < band[2].end; k += sides[2]) {
        blocks.push_back({from(0, i), from(1, j), from(2, k)});
      }
    }
  }
  return blocks;
}

void unpack_blocks(hid_t dataset, const std::vector<Box>& blocks, const AppendBytes& append) {
  const Handle stored(H5Dget_space(dataset));
  for (const Box& block : blocks) {
    Sides start{};
    Sides count{};
    std::ranges::transform(block, start.begin(), &Range::begin);
    std::ranges::transform(block, count.begin(), &Range::size);
    H5Sselect_hyperslab(*stored, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    const Handle memory(H5Screate_simple(3, count.data(), nullptr));
    Buffer<float> values(values_in(block));
    if (H5Dread(dataset, H5T_NATIVE_FLOAT, *memory, *stored, H5P_DEFAULT, values.data()) < 0) {
      throw std::system_error(EIO, std::generic_category());  // The ordinary reading will give the cause.
    }
    append(std::as_bytes(std::span(values)));
  }
}

/// `values` is `wanted` in C order, which has whole rows.
bool gather(int copy, const std::vector<Box>& blocks, const Box& wanted, std::span<float> values) {
  Index skipped = 0;
  Buffer<float> plane;
  for (const Box& block : blocks) {
    const Range rows{std::max(block[1].begin, wanted[1].begin), std::min(block[1].end, wanted[1].end)};
    const Index width = block[2].size();
    plane.resize(rows.size() * width);
    for (Index i = std::max(block[0].begin, wanted[0].begin); i < std::min(block[0].end, wanted[0].end); ++i) {
      const Index first = skipped + ((i - block[0].begin) * block[1].size() + rows.begin - block[1].begin) * width;
      if (!read_at(copy, first * Index{sizeof(float)}, std::as_writable_bytes(std::span(plane)))) {
        return false;
      }
      for (Index j = rows.begin; j < rows.end; ++j) {
        const Index row = (i - wanted[0].begin) * wanted[1].size() + j - wanted[1].begin;
        std::copy_n(&plane[(j - rows.begin) * width], width, &values[row * wanted[2].size() + block[2].begin]);
      }
    }
    skipped += values_in(block);
  }
  return true;
}

}  // namespace

bool read_from_bands(hid_t dataset, const Extents& shape, const Slab& slab, std::span<float> values) {
  const Handle layout(H5Dget_create_plist(dataset));
  Sides chunk{};
  if (shape.size() != 3 || values.empty() || H5Pget_layout(*layout) != H5D_CHUNKED ||
      H5Pget_chunk(*layout, 3, chunk.data()) != 3) {
    return false;
  }
  const auto depth = static_cast<Index>(chunk[slab.axis]);
  const auto box_of = [&](Index begin, Index end) {
    Box box{Range{0, shape[0]}, Range{0, shape[1]}, Range{0, shape[2]}};
    box[slab.axis] = {begin, std::min(end, shape[slab.axis])};
    return box;
  };
  constexpr Index least_waste_bytes = Index{1} << 20;  // Less costs no more than a copy would.
  const Range touched{slab.range.begin / depth * depth, divide_up(slab.range.end, depth) * depth};
  const Index waste = values_in(box_of(touched.begin, touched.end)) - std::ssize(values);
  if (waste <= 2 * std::ssize(values) || waste * Index{sizeof(float)} < least_waste_bytes) {
    return false;
  }
  for (Index first = touched.begin; first < touched.end; first += depth) {
    const std::vector<Box> blocks = blocks_of(box_of(first, first + depth), chunk);
    const auto copy = unpacked_copy(descriptor_of(dataset), text(address_of(dataset), " ", slab.axis, " ", first),
                                    [&](const AppendBytes& append) { unpack_blocks(dataset, blocks, append); });
    if (!copy || !gather(**copy, blocks, box_of(slab.range.begin, slab.range.end), values)) {
      return false;
    }
  }
  return true;
}

}  // namespace osem::hdf5
