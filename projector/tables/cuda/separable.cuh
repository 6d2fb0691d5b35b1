// What the separable kernels share. A thread owns four slices, and a team of threads a column. A column goes through
// shared memory, between zeros, so that each thread can read its neighbours' slices. Plans and weights go through it
// too, since even a hit in the L1 cache would wait for the columns that were asked for before it.
#pragma once

#include "projector/cuda/async_copy.cuh"
#include "projector/tables/cuda/separable_kernels.hpp"

namespace osem::cuda {

using Quad = Pack<4>;

inline constexpr int most_threads = 160;
inline constexpr int least_team = 20;
inline constexpr int most_teams = 4;

constexpr int halo_quads(int reach) { return (reach + 3) / 4; }
/// A line holds a column for each team.
constexpr int line_quads(int reach) { return most_threads + (most_teams + 1) * halo_quads(reach); }

/// A column that is too long for a block is cut into chunks, which overlap by the halo.
struct Teams {
  Teams(int pitch, int reach, int wanted_teams)
      : halo(pitch / 4 > most_threads ? halo_quads(reach) : 0),
        threads(std::clamp(pitch / 4, least_team, most_threads)),
        count(std::min(wanted_teams, most_threads / threads)),
        chunks(blocks_for(pitch / 4, threads - 2 * halo)) {}

  int halo;
  int threads;  ///< In each.
  int count;
  unsigned chunks;
};

/// A thread's place in its block, whose chunk is blockIdx.z.
template <int Reach>
struct Member {
  __device__ Member(const Teams& teams, const ImageLayout& layout)
      : team(threadIdx.x / teams.threads),
        rank(threadIdx.x % teams.threads),
        slice(4 * (blockIdx.z * (teams.threads - 2 * teams.halo) - teams.halo + rank)),
        cell(threadIdx.x + (team + 1) * halo_quads(Reach)),
        slices_left(slice < 0 ? 0 : layout.slices - slice),
        stores(rank >= teams.halo && rank < teams.threads - teams.halo && slice < layout.pitch) {
    slice = slices_left > 0 || stores ? slice : 0;
  }

  __device__ void clear_halos(Quad* line, const Teams& teams) const {
    if (rank < halo_quads(Reach)) {
      line[cell - halo_quads(Reach)] = line[cell + teams.threads] = {};
    }
  }

  /// What lies past the stack's ends counts as 0.
  template <int Count>
  __device__ void trim(Quad (&columns)[Count]) const {
    if (slices_left < 4) {
#pragma unroll
      for (int i = 0; i < 4 * Count; ++i) {
        columns[i / 4].values[i % 4] = i % 4 < slices_left ? columns[i / 4].values[i % 4] : 0;
      }
    }
  }

  int team;
  int rank;
  int slice;  ///< One that may be read, even if the thread has none.
  int cell;   ///< In a line.
  int slices_left;
  bool stores;
};

/// A thread's slices of the first column in a view's attenuation.
__device__ inline const std::uint16_t* first_codes(const SeparableArguments& a, int stored_view, int slice) {
  return a.attenuation.codes + a.attenuated * (Index{stored_view} * a.layout.size() + slice);
}

/// Four slices of a voxel's attenuation in one view.
struct CodedQuad {
  /// They are read once, so they are the first to leave the caches.
  __device__ void load(const SeparableArguments& a, const std::uint16_t* first, int voxel) {
    const std::uint16_t* address = element(first, voxel, a.attenuated * a.layout.pitch * 2);
    asm volatile("ld.global.cs.v2.u32 {%0,%1}, [%2];" : "=r"(codes[0]), "=r"(codes[1]) : "l"(address) : "memory");
  }

  [[nodiscard]] __device__ float factor(int i, float step) const {
    // A code becomes the last bits of 2^23, which the product then takes away again.
    const float raised = __uint_as_float(__byte_perm(codes[i / 2], 0x4B000000, i % 2 == 0 ? 0x7410 : 0x7432));
    float power;
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(fmaf(raised, -step, 0x1p23F * step)));
    return power;
  }

  std::uint32_t codes[2];
};

/// The sum over offsets up to `Reach` of weight(offset) times the column at `Sign * offset` from the thread's slices.
template <int Reach, int Sign>
__device__ Quad blur(const Quad& own, const Quad* cell, const Quad* weights) {
  constexpr int halo = halo_quads(Reach);
  Quad window[2 * halo + 1];
  window[halo] = own;
  Quad outward;
  Quad sums{};
#pragma unroll
  for (int index = 0; index <= 2 * Reach; ++index) {
    const int offset = Sign * (index % 2 == 0 ? index / 2 : -(index + 1) / 2);
    if (index % 4 == 0) {
      outward = weights[index / 4];
    }
    if (offset % 4 == 1 || offset % 4 == -1) {
      const int quad = offset / 4 + offset % 4;
      window[halo + quad] = cell[quad];
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int at = 4 * halo + i + offset;
      const float value = window[at / 4].values[at % 4];
      sums.values[i] = index == 0 ? outward.values[0] * value : fmaf(outward.values[index % 4], value, sums.values[i]);
    }
  }
  return sums;
}

/// The sizes that there is unrolled code for.
constexpr int coded_size(int index) { return index < 7 ? index + 2 : 2 * index - 4; }

constexpr int size_index(int size) { return size <= 8 ? std::max(size - 2, 0) : (size + 5) / 2; }

/// Calls visit(the least of those that holds `wanted`, but at most `Most`, as a constant), by bisection.
template <int Most, int Low = 0, int High = size_index(Most), class Visit>
__device__ __forceinline__ void with_size(int wanted, Visit visit) {
  if constexpr (Low == High) {
    visit(std::integral_constant<int, std::min(coded_size(Low), Most)>{});
  } else if (constexpr int middle = (Low + High) / 2; wanted <= coded_size(middle)) {
    with_size<Most, Low, middle>(wanted, visit);
  } else {
    with_size<Most, middle + 1, High>(wanted, visit);
  }
}

/// The kernel for a plan's reach, from make(the reach as an integral_constant).
template <class Make>
auto kernel_for(int reach, Make make) {
  const auto kernels = kernel_widths<kernel_reaches.size()>(
      [&](auto number) { return make(std::integral_constant<int, kernel_reaches[number.value - 1]>{}); });
  return kernels[std::ranges::find(kernel_reaches, reach) - kernel_reaches.begin()];
}

}  // namespace osem::cuda
