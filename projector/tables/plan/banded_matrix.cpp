#include "projector/tables/plan/banded_matrix.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <limits>

#include "data/support/parallel.hpp"

namespace osem {
namespace {

/// Threads share the bounds. They settle early, so nearly every call only reads.
template <class Better>
void improve(Index& bound, Index value, Better is_better) {
  const std::atomic_ref<Index> shared(bound);
  Index seen = shared.load(std::memory_order_relaxed);
  while (is_better(value, seen) && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
  }
}

}  // namespace

std::vector<Range> row_shifts(const Tables& tables) {
  std::vector<Range> shifts(tables.shape().lsf_rows, {std::numeric_limits<Index>::max(), 0});
  const std::span<const std::int32_t> u = tables.u();
  const std::span<const std::int32_t> s = tables.s();
  parallel_blocks(std::ssize(u), Index{1} << 16, [&](Range block) {
    for (Index index = block.begin; index < block.end; ++index) {
      improve(shifts[u[index]].begin, s[index], std::less{});
      improve(shifts[u[index]].end, s[index] + 1, std::greater{});
    }
  });
  for (Range& range : shifts) {
    range.begin = std::min(range.begin, range.end);
  }
  return shifts;
}

BandedMatrix find_bands(const Tables& tables, std::span<const Range> shifts) {
  const TableShape& shape = tables.shape();
  BandedMatrix matrix{.tables = tables, .bins = shape.bins};
  matrix.row_first.resize(shape.lsf_rows);
  matrix.row_taps.resize(shape.lsf_rows);
  parallel_blocks(shape.lsf_rows, Index{64}, [&](Range block) {
    for (Index row = block.begin; row < block.end; ++row) {
      const Range reachable{shifts[row].begin, shifts[row].end - 1 + shape.bins};
      const auto [first, end] = shifts[row].size() > 0 ? nonzero_range(tables.lsf_row(row), reachable) : Range{};
      matrix.row_first[row] = static_cast<std::int32_t>(first);
      matrix.row_taps[row] = static_cast<std::int32_t>(end - first);
    }
  });

  matrix.taps = std::max(1, std::ranges::max(matrix.row_taps));
  matrix.weights.resize(shape.lsf_rows * matrix.taps);
  for (Index row = 0; row < shape.lsf_rows; ++row) {
    std::ranges::copy(tables.lsf_row(row).subspan(matrix.row_first[row], matrix.row_taps[row]),
                      &matrix.weights[row * matrix.taps]);
  }
  return matrix;
}

PaddedRows::PaddedRows(const BandedMatrix& matrix, Index gap, Index leading)
    : lead(leading), stride(matrix.taps + gap), values(lead + matrix.rows() * stride) {
  for (Index row = 0; row < matrix.rows(); ++row) {
    std::copy_n(&matrix.weights[row * matrix.taps], matrix.taps, &values[lead + row * stride]);
  }
}

}  // namespace osem
