#include "projector/tables/cpu/column_kernels.hpp"

#include <algorithm>
#include <array>
#include <numeric>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "projector/tables/cpu/column_kernels.cpp"
#include <hwy/foreach_target.h>
// These must follow it.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "projector/tables/cpu/load_once.hpp"

HWY_BEFORE_NAMESPACE();
namespace osem::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Tag = hn::ScalableTag<float>;
constexpr Index lanes = hn::MaxLanes(Tag{});

#define OSEM_UNROLL _Pragma("GCC unroll 8")

/// Calls visit(tag, block, number of vectors as a constant). Every lane gets the same arithmetic.
template <class Visit>
HWY_INLINE void for_each_block(const ColumnBlocks& blocks, Visit visit) {
  const auto each = [&](auto tag, std::span<const ColumnBlock> list, auto vectors) HWY_ATTR {
    for (const ColumnBlock& block : list) {
      visit(tag, block, vectors);
    }
  };
  each(Tag{}, blocks[4], std::integral_constant<Index, 4>{});
  each(Tag{}, blocks[3], std::integral_constant<Index, 3>{});
  each(Tag{}, blocks[2], std::integral_constant<Index, 2>{});
  each(Tag{}, blocks[1], std::integral_constant<Index, 1>{});
  each(hn::CappedTag<float, 1>{}, blocks[0], std::integral_constant<Index, 1>{});
}

/// Attenuates a block of each column into the column's line.
template <Index Vectors, class OwnTag>
HWY_NOINLINE void load_blocks(std::span<const Column> columns, const ColumnBlock block, const float* chunk) {
  constexpr OwnTag tag;
  for (const Column& column : columns) {
    const float* values = chunk + block.offset + column.place * block.width;
    const float* factors = column.factors + block.slice;
    float* line = column.line + block.slice;
    OSEM_UNROLL for (Index i = 0; i < Vectors * lanes; i += lanes) {
      hn::StoreU(hn::Mul(hn::LoadU(tag, values + i), hn::LoadU(tag, factors + i)), tag, line + i);
    }
  }
}

/// The vector that starts one lane into `low`, where `high` follows it.
template <class OwnTag>
HWY_INLINE hn::Vec<OwnTag> one_lane_on(OwnTag tag, hn::Vec<OwnTag> low, hn::Vec<OwnTag> high) {
  constexpr std::size_t own_lanes = hn::MaxLanes(OwnTag{});
  if constexpr (own_lanes == 1) {
    return high;
#if HWY_TARGET == HWY_AVX2
  } else if constexpr (own_lanes == 8) {
    return hn::CombineShiftRightBytes<sizeof(float)>(tag, hn::ConcatLowerUpper(tag, high, low), low);
#endif
  } else {
    static constexpr auto rotation = [] {
      std::array<std::int32_t, own_lanes> indices{};
      std::iota(indices.begin(), indices.end() - 1, 1);
      return indices;
    }();
    return hn::TableLookupLanes(hn::IfThenElse(hn::FirstN(tag, 1), high, low),
                                hn::SetTableIndices(tag, rotation.data()));
  }
}

/// Blurs a block of each line into its column. Unaligned loads are slow, so each serves two taps: the odd taps are
/// summed one slice too early, and their sum is moved at the end.
template <bool Gather, Index Vectors, class OwnTag>
HWY_NOINLINE void blur_blocks(std::span<const Column> columns, const ColumnBlock block, float* chunk) {
  constexpr OwnTag tag;
  constexpr Index step = hn::MaxLanes(tag);
  constexpr Index direction = Gather ? 1 : -1;
  for (const Column& column : columns) {
    const Index last = std::ssize(column.band.weights) - 1;
    const float* source = column.line + block.slice + (Gather ? column.band.first : -column.band.first - last);
    const float* const last_source = source + last;
    const float* weight = column.band.weights.data() + (Gather ? 0 : last);
    std::array<hn::Vec<OwnTag>, Vectors> even;
    std::array<hn::Vec<OwnTag>, Vectors + 1> odd;
    OSEM_UNROLL for (Index j = 0; j < Vectors; ++j) {
      even[j] = hn::Mul(hn::Set(tag, weight[direction * last]), hn::LoadU(tag, last_source + j * step));
    }
    OSEM_UNROLL for (Index j = 0; j <= Vectors; ++j) { odd[j] = hn::Zero(tag); }
    for (; source < last_source; source += 2, weight += 2 * direction) {
      OSEM_UNROLL for (Index j = 0; j <= Vectors; ++j) {
        const auto slices = load_once(tag, source + j * step);
        odd[j] = hn::MulAdd(hn::Set(tag, weight[direction]), slices, odd[j]);
        if (j < Vectors) {
          even[j] = hn::MulAdd(hn::Set(tag, weight[0]), slices, even[j]);
        }
      }
    }
    float* values = chunk + block.offset + column.place * block.width;
    const float* factors = column.factors + block.slice;
    OSEM_UNROLL for (Index j = 0; j < Vectors; ++j) {
      auto sum = hn::Add(even[j], one_lane_on(tag, odd[j], odd[j + 1]));
      if constexpr (Gather) {
        sum = hn::MulAdd(sum, hn::LoadU(tag, factors + j * step), hn::LoadU(tag, values + j * step));
      }
      hn::StoreU(sum, tag, values + j * step);
    }
  }
}

template <bool Gather>
void blur(const ColumnBlocks& blocks, std::span<const Column> columns, float* const* to) {
  for_each_block(blocks, [&](auto tag, const ColumnBlock& block, auto vectors) HWY_ATTR {
    blur_blocks<Gather, vectors.value, decltype(tag)>(columns, block, to[block.chunk]);
  });
}

void clear_spare_slices(std::span<const Column> columns, Range slices) {
  for (const Column& column : columns.first(slices.size() > 0 ? columns.size() : 0)) {
    std::fill_n(column.line + slices.begin, slices.size(), 0.0F);
  }
}

std::span<const Column> batch(const TileColumns& tile, Index begin) {
  return tile.columns.subspan(begin, std::min(lines_at_once, std::ssize(tile.columns) - begin));
}

/// Several lines are filled before any is blurred: unaligned loads of stores that are still in flight would stall.
void spread(const TileColumns& tile, const float* const* from, float* const* to) {
  for (Index begin = 0; begin < std::ssize(tile.columns); begin += lines_at_once) {
    for_each_block(*tile.blocks, [&](auto tag, const ColumnBlock& block, auto vectors) HWY_ATTR {
      load_blocks<vectors.value, decltype(tag)>(batch(tile, begin), block, from[block.chunk]);
    });
    clear_spare_slices(batch(tile, begin), tile.spare_slices);
    blur<false>(*tile.blocks, batch(tile, begin), to);
  }
}

void gather(const TileColumns& tile, float* const* to) {
  clear_spare_slices(tile.columns, tile.spare_slices);
  for (Index begin = 0; begin < std::ssize(tile.columns); begin += lines_at_once) {
    blur<true>(*tile.blocks, batch(tile, begin), to);
  }
}

template <Index Vectors>
HWY_INLINE void attenuate_block(std::span<const Crossing> ray, const float* mu, Index pitch, float* factors) {
  constexpr Tag tag;
  std::array<hn::Vec<Tag>, Vectors> integrals;
  OSEM_UNROLL for (Index j = 0; j < Vectors; ++j) { integrals[j] = hn::Zero(tag); }
  for (const Crossing& crossing : ray) {
    const float* column = mu + crossing.column * pitch;
    OSEM_UNROLL for (Index j = 0; j < Vectors; ++j) {
      integrals[j] = hn::MulAdd(hn::Set(tag, crossing.length_cm), hn::Load(tag, column + j * lanes), integrals[j]);
    }
  }
  OSEM_UNROLL for (Index j = 0; j < Vectors; ++j) {
    hn::Store(hn::Exp(tag, hn::Neg(integrals[j])), tag, factors + j * lanes);
  }
}

HWY_FLATTEN void attenuate(std::span<const Crossing> ray, const float* mu, Index pitch, float* factors) {
  Index slice = 0;
  for (; slice + 8 * lanes <= pitch; slice += 8 * lanes) {
    attenuate_block<8>(ray, mu + slice, pitch, factors + slice);
  }
  if (slice + 4 * lanes <= pitch) {
    attenuate_block<4>(ray, mu + slice, pitch, factors + slice);
    slice += 4 * lanes;
  }
  if (slice + 2 * lanes <= pitch) {
    attenuate_block<2>(ray, mu + slice, pitch, factors + slice);
    slice += 2 * lanes;
  }
  if (slice < pitch) {
    attenuate_block<1>(ray, mu + slice, pitch, factors + slice);
  }
}

}  // namespace

ColumnKernels target_column_kernels() { return {lanes, spread, gather, attenuate}; }

}  // namespace osem::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace osem::cpu {

HWY_EXPORT(target_column_kernels);

ColumnKernels best_column_kernels() { return HWY_DYNAMIC_DISPATCH(target_column_kernels)(); }

}  // namespace osem::cpu
#endif
