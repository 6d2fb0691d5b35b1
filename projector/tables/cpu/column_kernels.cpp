#include "projector/tables/cpu/column_kernels.hpp"

#include <algorithm>
#include <array>

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "projector/tables/cpu/column_kernels.cpp"
#include <hwy/foreach_target.h>
// These must follow it.
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace osem::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Tag = hn::ScalableTag<float>;
constexpr Index lanes = hn::MaxLanes(Tag{});

/// Calls visit(tag, first element, number of vectors as a constant) over `size` elements, in blocks of independent
/// sums that hide each other's latency. What is left of a vector goes one lane at a time, with the same arithmetic.
template <class Visit>
HWY_INLINE void for_each_block(Index size, Visit visit) {
  Index index = 0;
  for (; index + 4 * lanes <= size; index += 4 * lanes) {
    visit(Tag{}, index, std::integral_constant<Index, 4>{});
  }
  for (; index + lanes <= size; index += lanes) {
    visit(Tag{}, index, std::integral_constant<Index, 1>{});
  }
  for (; index < size; ++index) {
    visit(hn::CappedTag<float, 1>{}, index, std::integral_constant<Index, 1>{});
  }
}

/// Joins a place's chunks into one line, times the factors if there are any. Rows past the last slice are 0.
HWY_INLINE void load_line(const TileColumns& columns, const float* const* from, Index place, const float* factors,
                          float* line) {
  for (const auto& [slices, width] : columns.chunks) {
    const float* values = *from++ + place * width;
    const Index first = slices.begin;
    for_each_block(width, [&](auto tag, Index index, auto vectors) HWY_ATTR {
      for (Index i = index; i < index + vectors * lanes; i += lanes) {
        const auto value = hn::LoadU(tag, values + i);
        hn::StoreU(factors != nullptr ? hn::Mul(value, hn::LoadU(tag, factors + first + i)) : value, tag,
                   line + first + i);
      }
    });
  }
  std::fill(line + columns.chunks.back().slices.end,
            line + columns.chunks.back().slices.begin + columns.chunks.back().width, 0.0F);
}

template <bool Gather>
HWY_INLINE void blur_line(const TileColumns& columns, const float* line, Index place, const float* factors,
                          float* const* to) {
  constexpr Index direction = Gather ? 1 : -1;
  const AxialBand& band = *columns.bands[place];
  for (const auto& [slices, width] : columns.chunks) {
    float* values = *to++ + place * width;
    const Index first = slices.begin;
    for_each_block(width, [&](auto tag, Index index, auto vectors) HWY_ATTR {
      std::array<decltype(hn::Zero(tag)), vectors> sums;
      sums.fill(hn::Zero(tag));
      const float* source = line + first + index + direction * band.first;
      for (const float weight : band.weights) {
        for (Index j = 0; j < vectors; ++j) {
          sums[j] = hn::MulAdd(hn::Set(tag, weight), hn::LoadU(tag, source + j * lanes), sums[j]);
        }
        source += direction;
      }
      for (Index j = 0; j < vectors; ++j) {
        const Index i = index + j * lanes;
        if constexpr (Gather) {
          const auto factor = factors != nullptr ? hn::LoadU(tag, factors + first + i) : hn::Set(tag, 1);
          sums[j] = hn::MulAdd(sums[j], factor, hn::LoadU(tag, values + i));
        }
        hn::StoreU(sums[j], tag, values + i);
      }
    });
  }
}

/// Each line is loaded one place before it is blurred: unaligned loads of stores that are still in flight would stall.
template <bool Gather>
void blur_tile(const TileColumns& columns, const float* const* from, float* const* to) {
  const auto factors = [&](Index place) {
    return columns.factors != nullptr ? columns.factors + place * columns.pitch : nullptr;
  };
  const auto line = [&](Index place) { return columns.lines + place % 2 * columns.line_stride; };
  const Index places = std::ssize(columns.bands);
  for (Index place = 0; place <= places; ++place) {
    if (place < places && columns.bands[place] != nullptr) {
      load_line(columns, from, place, Gather ? nullptr : factors(place), line(place));
    }
    if (place > 0 && columns.bands[place - 1] != nullptr) {
      blur_line<Gather>(columns, line(place - 1), place - 1, factors(place - 1), to);
    }
  }
}

template <Index Vectors>
HWY_INLINE void attenuate_block(const Rays& rays, int view, int voxel, const float* mu, Index pitch, float* factors) {
  constexpr Tag tag;
  std::array<hn::Vec<Tag>, Vectors> integrals;
  integrals.fill(hn::Zero(tag));
  rays.trace(view, voxel, [&](int crossed, float length_cm) HWY_ATTR {
    for (Index j = 0; j < Vectors; ++j) {
      integrals[j] = hn::MulAdd(hn::Set(tag, length_cm), hn::Load(tag, mu + crossed * pitch + j * lanes), integrals[j]);
    }
  });
  for (Index j = 0; j < Vectors; ++j) {
    hn::Store(hn::Exp(tag, hn::Neg(integrals[j])), tag, factors + j * lanes);
  }
}

HWY_FLATTEN void attenuate(const Rays& rays, int view, int voxel, const float* mu, Index pitch, float* factors) {
  Index slice = 0;
  for (; slice + 8 * lanes <= pitch; slice += 8 * lanes) {
    attenuate_block<8>(rays, view, voxel, mu + slice, pitch, factors + slice);
  }
  for (; slice + 2 * lanes <= pitch; slice += 2 * lanes) {
    attenuate_block<2>(rays, view, voxel, mu + slice, pitch, factors + slice);
  }
  if (slice < pitch) {
    attenuate_block<1>(rays, view, voxel, mu + slice, pitch, factors + slice);
  }
}

}  // namespace

ColumnKernels target_column_kernels() { return {blur_tile<false>, blur_tile<true>, attenuate}; }

}  // namespace osem::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace osem::cpu {

HWY_EXPORT(target_column_kernels);

ColumnKernels best_column_kernels() { return HWY_DYNAMIC_DISPATCH(target_column_kernels)(); }

}  // namespace osem::cpu
#endif
