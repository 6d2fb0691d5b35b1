#include "projector/tables/cpu/kernels.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "data/model.hpp"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "projector/tables/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#define OSEM_UNROLL _Pragma("GCC unroll 24")

HWY_BEFORE_NAMESPACE();
namespace osem::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
namespace {

using Tag = hn::ScalableTag<float>;
using Vector = hn::Vec<Tag>;
constexpr Tag tag;
constexpr Index lanes = hn::MaxLanes(tag);
static_assert(lanes <= padding);

/// The sums, the weights and one operand must all fit in the vector registers: 16 of them, or 32.
constexpr bool many_registers = HWY_ARCH_ARM_A64 != 0 || lanes == 16;
constexpr Index max_vectors = many_registers ? 8 : 4;
constexpr Index forward_bins = 3;
constexpr Index back_voxels = 3;

/// A small matrix product held in registers: Rows sums, each of Vectors vectors of slices.
template <Index Rows, Index Vectors>
class Sums {
 public:
  HWY_INLINE Sums() {
    OSEM_UNROLL for (Index i = 0; i < Rows * Vectors; ++i) { values_[i] = hn::Zero(tag); }
  }
  /// Adds sum i to the total at row(i). Short sums that meet only here round far less than one long sum.
  template <class Row>
  HWY_INLINE void add_to(Row row) const {
    OSEM_UNROLL for (Index i = 0; i < Rows * Vectors; ++i) {
      float* total = row(i / Vectors) + i % Vectors * lanes;
      hn::Store(hn::Add(values_[i], hn::Load(tag, total)), tag, total);
    }
  }
  /// sum i += weight(i) * operand
  template <class Weight>
  HWY_INLINE void add(Weight weight, const float* operand) {
    std::array<Vector, Rows> weights;
    OSEM_UNROLL for (Index i = 0; i < Rows; ++i) { weights[i] = hn::Set(tag, weight(i)); }
    OSEM_UNROLL for (Index j = 0; j < Vectors; ++j) {
      const Vector slices = load_once(operand + j * lanes);
      OSEM_UNROLL for (Index i = 0; i < Rows; ++i) {
        values_[i * Vectors + j] = hn::MulAdd(weights[i], slices, values_[i * Vectors + j]);
      }
    }
  }

 private:
  /// GCC would otherwise load the vector again as the memory operand of each product.
  static HWY_INLINE Vector load_once(const float* address) {
    Vector value = hn::Load(tag, address);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    asm("" : "+v"(value.raw));
#endif
    return value;
  }

  std::array<Vector, Rows * Vectors> values_;
};

/// Spreads the fetching of `view.fetch`, and of the next tile's entries, over a kernel's rounds.
class Fetcher {
 public:
  Fetcher(const TileView& view, Index rounds)
      : values_(view.fetch),
        next_entries_(view.entries.data() + view.entries.size()),
        round_values_(round_up(divide_up(std::ssize(values_), std::max<Index>(rounds, 1)), line_bytes / sizeof(float))),
        round_entries_(divide_up(std::ssize(view.entries), std::max<Index>(rounds, 1))) {}

  HWY_INLINE void round() {
    constexpr int to_second_cache = 2;
    const Index values = std::min(round_values_, std::ssize(values_));
    for (Index index = 0; index < values; index += line_bytes / sizeof(float)) {
      __builtin_prefetch(&values_[index], 0, to_second_cache);
    }
    values_ = values_.subspan(values);
    for (Index index = 0; index < round_entries_; index += line_bytes / sizeof(Entry)) {
      __builtin_prefetch(next_entries_ + index, 0, to_second_cache);
    }
    next_entries_ += round_entries_;
  }

 private:
  static constexpr Index line_bytes = 64;

  std::span<const float> values_;
  const Entry* next_entries_;
  Index round_values_;
  Index round_entries_;
};

/// A group of bins stays in registers while the voxels that touch it stream past.
template <Index Vectors>
void forward_slices(const TileView& view, const float* tile, float* sums) {
  constexpr Index width = Vectors * lanes;
  Fetcher fetcher(view, std::ssize(view.groups));
  for (const BinGroup& group : view.groups) {
    fetcher.round();
    const auto row = [first = sums + group.bin * width](Index i) { return first + i * width; };
    const float* weights = view.weights + group.bin;
    Sums<forward_bins, Vectors> bins;
    for (const Entry& entry : view.entries.subspan(group.begin, group.end - group.begin)) {
      const float* band = weights + entry.origin;
      bins.add([&](Index i) { return band[i]; }, tile + entry.place() * width);
    }
    bins.add_to(row);
  }
}

/// A few voxels with nearly the same first bin stay in registers while their bins stream past.
template <Index Voxels, Index Vectors>
HWY_INLINE void back_together(const TileView& view, const Entry* entries, const float* sinogram, float* tile) {
  constexpr Index width = Vectors * lanes;
  std::array<float*, Voxels> rows;
  std::array<const float*, Voxels> bands;
  OSEM_UNROLL for (Index i = 0; i < Voxels; ++i) {
    rows[i] = tile + entries[i].place() * width;
    bands[i] = view.weights + entries[i].origin;
  }
  const auto row = [&](Index i) { return rows[i]; };
  // Equal first bins take the extra step too: a loop that keeps its length is predicted.
  const Index last_first = std::max(entries[Voxels - 1].first(), entries[0].first() + 1);
  const Index end = std::min(view.bins, last_first + view.taps);

  Sums<Voxels, Vectors> voxels;
  for (Index bin = std::max<Index>(0, entries[0].first()); bin < end; ++bin) {
    voxels.add([&](Index i) { return bands[i][bin]; }, sinogram + bin * width);
  }
  voxels.add_to(row);
}

template <Index Vectors>
void back_slices(const TileView& view, const float* sinogram, float* tile) {
  const Entry* entry = view.entries.data();
  const Entry* const end = entry + view.entries.size();
  Fetcher fetcher(view, std::ssize(view.entries) / back_voxels);
  while (entry < end) {
    fetcher.round();
    if (end - entry >= back_voxels && entry[back_voxels - 1].first() - entry->first() <= padding) {
      back_together<back_voxels, Vectors>(view, entry, sinogram, tile);
      entry += back_voxels;
    } else {
      back_together<1, Vectors>(view, entry++, sinogram, tile);
    }
  }
}

/// The kernels for chunks of 1 to max_vectors vectors.
template <class Indices = std::make_integer_sequence<Index, max_vectors>>
struct Widths;
template <Index... Indices>
struct Widths<std::integer_sequence<Index, Indices...>> {
  static void forward(const TileView& view, const float* tile, float* sums, Index width) {
    static constexpr std::array kernels{forward_slices<Indices + 1>...};
    kernels[width / lanes - 1](view, tile, sums);
  }
  static void back(const TileView& view, const float* sinogram, float* tile, Index width) {
    static constexpr std::array kernels{back_slices<Indices + 1>...};
    kernels[width / lanes - 1](view, sinogram, tile);
  }
};

/// One vector of bins at a time. Four sums take turns, to hide the latency of the additions.
void forward_taps(const TileView& view, const float* tile, float* sums, Index /*width*/) {
  for (const BinGroup& group : view.groups) {
    const auto add = [&](Index index, Vector sum) HWY_ATTR {
      const Entry& entry = view.entries[index];
      return hn::MulAdd(hn::LoadU(tag, view.weights + entry.origin + group.bin), hn::Set(tag, tile[entry.place()]),
                        sum);
    };
    std::array<Vector, 4> parts{hn::LoadU(tag, sums + group.bin), hn::Zero(tag), hn::Zero(tag), hn::Zero(tag)};
    Index index = group.begin;
    for (; index + 4 <= group.end; index += 4) {
      OSEM_UNROLL for (Index i = 0; i < 4; ++i) { parts[i] = add(index + i, parts[i]); }
    }
    for (; index < group.end; ++index) {
      parts[0] = add(index, parts[0]);
    }
    hn::StoreU(hn::Add(hn::Add(parts[0], parts[1]), hn::Add(parts[2], parts[3])), tag, sums + group.bin);
  }
}

/// One dot product a voxel.
void back_taps(const TileView& view, const float* sinogram, float* tile, Index /*width*/) {
  for (const Entry& entry : view.entries) {
    const Index end = std::min(view.bins, entry.first() + view.taps);
    Vector sum = hn::Zero(tag);
    for (Index bin = std::max<Index>(0, entry.first()); bin < end; bin += lanes) {
      sum = hn::MulAdd(hn::LoadU(tag, view.weights + entry.origin + bin), hn::LoadU(tag, sinogram + bin), sum);
    }
    tile[entry.place()] += hn::GetLane(hn::SumOfLanes(tag, sum));
  }
}

// The compiler vectorises the element-wise loops, so they can share their arithmetic with the other back ends.

void ratio(float* values, const float* efficiency, ViewCounts measured, Index size) {
  for (Index i = 0; i < size; ++i) {
    const float expected = efficiency[i] * values[i] + (measured.additive != nullptr ? measured.additive[i] : 0);
    values[i] = count_ratio(measured.counts[i], expected) * efficiency[i];
  }
}

void update(float* HWY_RESTRICT image, const float* HWY_RESTRICT correction,
            const float* HWY_RESTRICT inverse_sensitivity, bool per_slice, Index places, Index width) {
  if (per_slice || width == 1) {
    for (Index i = 0; i < places * width; ++i) {
      image[i] = em_update(image[i], correction[i], inverse_sensitivity[i]);
    }
    return;
  }
  for (Index place = 0; place < places; ++place) {
    for (Index i = place * width; i < (place + 1) * width; ++i) {
      image[i] = em_update(image[i], correction[i], inverse_sensitivity[place]);
    }
  }
}

}  // namespace

Kernels target_kernels() {
  return {.instruction_set = lanes == 16 ? "AVX-512" : hwy::TargetName(HWY_TARGET),
          .slices_in_lanes = {lanes, max_vectors * lanes, forward_bins, Widths<>::forward, Widths<>::back},
          .taps_in_lanes = {1, 1, lanes, forward_taps, back_taps},
          .ratio = ratio,
          .update = update};
}

}  // namespace osem::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace osem::cpu {

HWY_EXPORT(target_kernels);

Kernels best_kernels() { return HWY_DYNAMIC_DISPATCH(target_kernels)(); }

}  // namespace osem::cpu
#endif
