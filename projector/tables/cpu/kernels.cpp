#include "projector/tables/cpu/kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "data/model.hpp"

// Highway includes this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "projector/tables/cpu/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "projector/tables/cpu/load_once.hpp"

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

/// Hides how an address was formed. GCC would otherwise form it again for each vector, in loops that are short of
/// room for instructions.
template <class Value>
HWY_INLINE Value* opaque(Value* address) {
  asm("" : "+r"(address));
  return address;
}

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
    OSEM_UNROLL for (Index i = 0; i < Rows; ++i) {
      float* const total = opaque(row(i));
      OSEM_UNROLL for (Index j = 0; j < Vectors; ++j) {
        hn::Store(hn::Add(values_[i * Vectors + j], hn::Load(tag, total + j * lanes)), tag, total + j * lanes);
      }
    }
  }
  template <class Row>
  HWY_INLINE void store_to(Row row) const {
    OSEM_UNROLL for (Index i = 0; i < Rows; ++i) {
      float* const first = opaque(row(i));
      OSEM_UNROLL for (Index j = 0; j < Vectors; ++j) { hn::Store(values_[i * Vectors + j], tag, first + j * lanes); }
    }
  }
  /// sum i += weight(i) * operand
  template <class Weight>
  HWY_INLINE void add(Weight weight, const float* operand) {
    std::array<Vector, Rows> weights;
    OSEM_UNROLL for (Index i = 0; i < Rows; ++i) { weights[i] = hn::Set(tag, weight(i)); }
    OSEM_UNROLL for (Index j = 0; j < Vectors; ++j) {
      const Vector slices = load_once(tag, operand + j * lanes);
      OSEM_UNROLL for (Index i = 0; i < Rows; ++i) {
        values_[i * Vectors + j] = hn::MulAdd(weights[i], slices, values_[i * Vectors + j]);
      }
    }
  }

 private:
  std::array<Vector, Rows * Vectors> values_;
};

/// Spreads the fetching of some memory over a kernel's rounds.
class Fetcher {
 public:
  template <class Value>
  Fetcher(std::span<const Value> values, std::size_t rounds)
      : bytes_(std::as_bytes(values)), each_(bytes_.size() / std::max<std::size_t>(rounds, 1)) {}

  HWY_INLINE void round() {
    constexpr std::size_t line_bytes = 64;
    constexpr int to_second_cache = 2;
    const std::byte* const start = bytes_.data() + done_;
    for (std::size_t index = 0; index < each_; index += line_bytes) {
      __builtin_prefetch(start + index, 0, to_second_cache);
    }
    done_ += each_;
  }

 private:
  std::span<const std::byte> bytes_;
  std::size_t each_;
  std::size_t done_ = 0;
};

/// A group of bins stays in registers while the voxels that touch it stream past.
template <Index Vectors>
void forward_slices(const TileView& shared, const float* tile, float* sums) {
  constexpr Index width = Vectors * lanes;
  const TileView view = shared;  // A copy cannot be changed by the stores below.
  Fetcher values(view.fetch, view.groups.size());
  Fetcher entries(view.next_entries, view.groups.size());
  Fetcher(view.next_groups, 1).round();
  for (const BinGroup& group : view.groups) {
    values.round();
    entries.round();
    const auto row = [first = sums + (group.bin - view.first_bin) * width](Index i) { return first + i * width; };
    const float* weights = opaque(view.weights + group.bin);
    Sums<forward_bins, Vectors> bins;
    const Entry* entry = view.entries.data() + group.begin;
    const Entry* const end = view.entries.data() + group.end;
    do {
      const float* band = weights + entry->origin;
      bins.add([&](Index i) { return band[i]; }, tile + entry->place() * width);
    } while (++entry < end);
    bins.add_to(row);
  }
}

/// A few voxels with nearly the same first bin stay in registers while their bins stream past.
template <Index Voxels, Index Vectors, bool Replaces>
HWY_INLINE void back_together(const TileView& view, const Entry* entries, const float* sinogram, float* tile) {
  constexpr Index width = Vectors * lanes;
  std::array<const float*, Voxels> bands;
  OSEM_UNROLL for (Index i = 0; i < Voxels; ++i) { bands[i] = view.weights + entries[i].origin; }
  // Equal first bins take the extra step too: a loop that keeps its length is predicted.
  const Index last_first = std::max(entries[Voxels - 1].first(), entries[0].first() + 1);
  const Index end = std::min(view.bins, last_first + view.taps);

  Sums<Voxels, Vectors> voxels;
  Index bin = std::max<Index>(0, entries[0].first());
  do {
    voxels.add([&](Index i) { return bands[i][bin]; }, sinogram + bin * width);
  } while (++bin < end);
  const auto row = [&](Index i) { return tile + entries[i].place() * (Replaces ? view.own_stride : width); };
  Replaces ? voxels.store_to(row) : voxels.add_to(row);
}

template <Index Vectors, bool Replaces>
void back_slices(const TileView& shared, const float* sinogram, float* tile) {
  const TileView view = shared;
  const Entry* entry = view.entries.data();
  const Entry* const end = entry + view.entries.size();
  Fetcher values(view.fetch, view.entries.size() / back_voxels);
  Fetcher entries(view.next_entries, view.entries.size() / back_voxels);
  for (; end - entry >= back_voxels; entry += back_voxels) {
    values.round();
    entries.round();
    if (HWY_LIKELY(entry[back_voxels - 1].first() - entry->first() <= padding)) {
      back_together<back_voxels, Vectors, Replaces>(view, entry, sinogram, tile);
    } else {
      for (Index i = 0; i < back_voxels; ++i) {
        back_together<1, Vectors, Replaces>(view, entry + i, sinogram, tile);
      }
    }
  }
  for (; entry < end; ++entry) {
    back_together<1, Vectors, Replaces>(view, entry, sinogram, tile);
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
    static constexpr std::array kernels{back_slices<Indices + 1, false>..., back_slices<Indices + 1, true>...};
    kernels[(view.own_stride > 0 ? max_vectors : 0) + width / lanes - 1](view, sinogram, tile);
  }
};

/// One vector of bins at a time. Four sums take turns, to hide the latency of the additions.
void forward_taps(const TileView& view, const float* tile, float* sums, Index /*width*/) {
  for (const BinGroup& group : view.groups) {
    const auto with_entry = [&](Index index, Vector sum) HWY_ATTR {
      const Entry& entry = view.entries[index];
      return hn::MulAdd(hn::LoadU(tag, view.weights + entry.origin + group.bin), hn::Set(tag, tile[entry.place()]),
                        sum);
    };
    float* const totals = sums + (group.bin - view.first_bin);
    std::array<Vector, 4> parts{hn::LoadU(tag, totals), hn::Zero(tag), hn::Zero(tag), hn::Zero(tag)};
    Index index = group.begin;
    for (; index + 4 <= group.end; index += 4) {
      OSEM_UNROLL for (Index i = 0; i < 4; ++i) { parts[i] = with_entry(index + i, parts[i]); }
    }
    for (; index < group.end; ++index) {
      parts[0] = with_entry(index, parts[0]);
    }
    hn::StoreU(hn::Add(hn::Add(parts[0], parts[1]), hn::Add(parts[2], parts[3])), tag, totals);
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
    float& total = tile[entry.place() * std::max<Index>(view.own_stride, 1)];
    total = (view.own_stride > 0 ? 0 : total) + hn::GetLane(hn::SumOfLanes(tag, sum));
  }
}

// The compiler vectorises the element-wise loops, so they can share their arithmetic with the other back ends.

bool is_zero(const float* values, Index size) {
  constexpr Index block = 128;
  std::uint32_t bits = 0;
  for (Index begin = 0; bits == 0 && begin < size; begin += block) {
    for (Index i = begin; i < std::min(size, begin + block); ++i) {
      bits |= std::bit_cast<std::uint32_t>(values[i]);
    }
  }
  return bits == 0;
}

void add(float* HWY_RESTRICT totals, const float* HWY_RESTRICT values, Index size) {
  for (Index i = 0; i < size; ++i) {
    totals[i] += values[i];
  }
}

void ratio(float* values, const float* efficiency, ViewCounts measured, Index size) {
  for (Index i = 0; i < size; ++i) {
    const float expected = efficiency[i] * values[i] + (measured.additive != nullptr ? measured.additive[i] : 0);
    values[i] = count_ratio(measured.counts[i], expected) * efficiency[i];
  }
}

/// Adding 0 turns -0 into 0, so a voxel at 0 gets the same bits as in a tile that is skipped.
void update(float* HWY_RESTRICT image, const float* HWY_RESTRICT correction,
            const float* HWY_RESTRICT inverse_sensitivity, bool per_slice, Index places, Index width) {
  if (per_slice || width == 1) {
    for (Index i = 0; i < places * width; ++i) {
      image[i] = em_update(image[i], correction[i], inverse_sensitivity[i]) + 0.0F;
    }
    return;
  }
  for (Index place = 0; place < places; ++place) {
    for (Index i = place * width; i < (place + 1) * width; ++i) {
      image[i] = em_update(image[i], correction[i], inverse_sensitivity[place]) + 0.0F;
    }
  }
}

}  // namespace

Kernels target_kernels() {
  return {.instruction_set = lanes == 16 ? "AVX-512" : hwy::TargetName(HWY_TARGET),
          .slices_in_lanes = {lanes, max_vectors * lanes, forward_bins, Widths<>::forward, Widths<>::back},
          .taps_in_lanes = {1, 1, lanes, forward_taps, back_taps},
          .is_zero = is_zero,
          .add = add,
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
