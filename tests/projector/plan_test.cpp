// The plans, checked on the host: a fault in their index arithmetic shows without a GPU.
#include <array>
#include <cmath>

#include "projector/tables/cuda/strategy.hpp"
#include "projector/tables/plan/low_rank.hpp"
#include "tests/support/backends.hpp"

namespace osem::testing {
namespace {

using cuda::ForwardKind;

constexpr std::array<std::int32_t, 1> planned_view{1};

BandedMatrix bands(const Tables& tables) { return find_bands(tables, row_shifts(tables)); }

/// The planned view's matrix before normalization, as [voxel][bin], straight from the tables.
std::vector<float> dense_view(const Tables& tables) {
  const TableShape& shape = tables.shape();
  std::vector<float> matrix;
  for (Index voxel = 0; voxel < shape.voxels(); ++voxel) {
    const Index index = planned_view[0] * shape.voxels() + voxel;
    const auto row = tables.lsf_row(tables.u()[index]).subspan(tables.s()[index], shape.bins);
    matrix.insert(matrix.end(), row.begin(), row.end());
  }
  return matrix;
}

/// The same matrix, as the forward kernels read it from their plan.
std::vector<float> planned_forward(const BandedMatrix& matrix, ForwardKind kind) {
  const cuda::ForwardPlan plan(matrix, planned_view, kind, 3);
  const bool banded = kind == ForwardKind::banded;
  std::vector<float> result(matrix.voxels() * matrix.bins);
  for (std::size_t index = 0; index < plan.stretches.size(); ++index) {
    const Index first =
        plan.windows.origin + static_cast<Index>(index % plan.stretch_count) * (banded ? 1 : plan.windows.stride);
    for (Index entry = plan.stretches[index].begin; entry < plan.stretches[index].end; ++entry) {
      for (Index bin = first; bin < first + (banded ? cuda::run_taps : cuda::window_bins); ++bin) {
        const float weight = plan.rows.values.at(plan.entries.at(entry).origin + bin);
        if (bin >= 0 && bin < matrix.bins) {
          result.at(plan.entries[entry].voxel * matrix.bins + bin) += weight;
        }
      }
    }
  }
  return result;
}

/// The same matrix, as the tensor kernel for back projection reads it.
std::vector<float> planned_back(const BandedMatrix& matrix) {
  const cuda::BackPlan plan(matrix, planned_view);
  const std::vector<cuda::SplitQuad> quads = cuda::shifted_quads(matrix);
  const Index row_quads = cuda::band_quads(matrix.taps);
  std::vector<float> result(matrix.voxels() * matrix.bins);
  for (int index = 0; index < plan.tiles.count() * cuda::tile_places; ++index) {
    const cuda::TileWindow window = plan.windows.at(index / cuda::tile_places);
    const auto [row, first] = plan.entries.at(index);
    for (Index bin = Index{4} * window.first_quad; bin < std::min(Index{4} * window.end_quad, matrix.bins); ++bin) {
      if (const Index quad = bin / 4 - (first >> 2); quad >= 0 && quad < row_quads) {
        const cuda::SplitQuad& four = quads.at(1 + (row * 4 + (first & 3)) * row_quads + quad);
        const auto part = [&](std::uint32_t pair01, std::uint32_t pair23) {
          return std::bit_cast<float>((bin % 4 < 2 ? pair01 : pair23) >> (bin % 2 * 16) << 16U);
        };
        const int voxel = plan.tiles.voxel(index / cuda::tile_places, index % cuda::tile_places);
        result.at(voxel * matrix.bins + bin) = part(four.high01, four.high23) + part(four.low01, four.low23);
      }
    }
  }
  return result;
}

TEST_CASE("the GPU's forward plans hold every element of the matrix once") {
  for (const Tables& tables : varied_tables()) {
    const BandedMatrix matrix = bands(tables);
    const ForwardKind tensor = matrix.taps <= 17 ? ForwardKind::tensor_narrow : ForwardKind::tensor_wide;
    CHECK(same_bits(planned_forward(matrix, ForwardKind::banded), dense_view(tables)));
    CHECK(same_bits(planned_forward(matrix, tensor), dense_view(tables)));
  }
}

TEST_CASE("the GPU's back plan holds every element of the matrix to 16 bits") {
  for (const Tables& tables : varied_tables()) {
    CHECK(std::ranges::equal(planned_back(bands(tables)), dense_view(tables),
                             [](float got, float want) { return std::abs(got - want) <= 0x1p-17F * want; }));
  }
}

TEST_CASE("tiles cover any grid once") {
  for (const auto& [ny, nx] : {std::pair<Index, Index>{1, 1}, {1, 100}, {100, 1}, {17, 33}, {3, 70}}) {
    const TileGrid tiles(ny, nx, 32);
    std::vector<int> visits(ny * nx);
    for (int tile = 0; tile < tiles.count(); ++tile) {
      tiles.for_each_voxel(
          tile, [&](int place, int voxel) { visits.at(voxel) += tiles.voxel(tile, place) == voxel ? 1 : 2; });
    }
    CHECK(visits == std::vector(ny * nx, 1));
  }
}

TEST_CASE("rows that no voxel uses do not widen the bands") {
  const Tables tables({1, 2, 1, 1, 2, 4}, {.u{0}, .s{1}, .lsf{9, 1, 0, 9, 1, 1, 1, 1}, .normalization{1, 1}});
  CHECK(bands(tables).taps == 1);
}

TEST_CASE("smooth tails are found to be of low rank, and noise is not") {
  const auto is_factored = [](const Tables& tables) {
    return factorize(tables, KernelPath::automatic).basis.has_value();
  };
  const Tables tails = scanner_tables(128, 8, 256, Rows::tails);
  CHECK(is_factored(tails));
  CHECK_FALSE(is_factored(scanner_tables(128, 8, 256, Rows::full_rank)));
  CHECK_FALSE(is_factored(scanner_tables(128, 8, 256, Rows::narrow)));

  SECTION("nor are tails with faint noise that only matters entry by entry") {
    Buffer<float> lsf = random_values(static_cast<Index>(tails.lsf().size()), 1, 0, 1e-9F);
    std::ranges::transform(lsf, tails.lsf(), lsf.begin(), std::plus{});
    CHECK_FALSE(is_factored(Tables::from_spans(tails.shape(), {tails.u(), tails.s(), lsf, tails.normalization()})));
  }
}

TEST_CASE("tensor cores are chosen only where they exist, help and are exact enough") {
  const auto kinds = [](const Tables& tables, Index slices, int compute_major, Index updates = 100) {
    const Factors factors = factorize(tables, KernelPath::automatic);
    const Subsets subsets = Subsets::interleaved(tables.shape().views, 1);
    const cuda::Strategy strategy(factors, subsets, {.slices = slices, .updates = updates},
                                  {compute_major, 100, 1 << 25});
    return std::pair(strategy.forward_kind(factors.first),
                     strategy.back_uses_tensor_cores(factors.first, {factors.first, subsets.order()}));
  };
  const Tables narrow = scanner_tables(32, 8, 64, Rows::narrow);
  CHECK(kinds(narrow, 100, 9) == std::pair(ForwardKind::tensor_narrow, true));
  CHECK(kinds(narrow, 100, 7) == std::pair(ForwardKind::banded, false));
  CHECK(kinds(narrow, 100, 9, 2000) == std::pair(ForwardKind::banded, false));
  CHECK(kinds(narrow, 1, 9) == std::pair(ForwardKind::banded, false));
  CHECK(kinds(scanner_tables(32, 8, 64, Rows::full_rank), 100, 8) == std::pair(ForwardKind::tensor_wide, true));
  CHECK(kinds(scrambled_tables(3, 2), 100, 9) == std::pair(ForwardKind::tensor_narrow, false));
}

}  // namespace
}  // namespace osem::testing
