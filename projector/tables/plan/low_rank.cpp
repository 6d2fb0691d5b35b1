#include "projector/tables/plan/low_rank.hpp"

#include <Eigen/Core>
#include <atomic>
#include <limits>
#include <utility>

#include "data/support/parallel.hpp"

namespace osem {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using FloatMatrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Row = Eigen::Array<double, 1, Eigen::Dynamic>;
using FloatRow = Eigen::Map<const Eigen::Array<float, 1, Eigen::Dynamic>>;

constexpr double entry_tolerance = 4e-6;
/// The sum of the terms' sizes over the size of their sum. It multiplies the kernels' rounding errors.
constexpr double most_cancellation = 32;
/// Past this many LSF values the search would take longer, and more memory, than it is likely to save.
constexpr Index most_values = Index{1} << 25;
constexpr Index most_histogram_bins = Index{1} << 20;

Range all_shifts(std::span<const Range> shifts) {
  Range all{std::numeric_limits<Index>::max(), 0};
  for (const Range& range : shifts) {
    if (range.size() > 0) {
      all = {std::min(all.begin, range.begin), std::max(all.end, range.end)};
    }
  }
  return all;
}

/// Gram-Schmidt with pivoting, which stops at the first rank that is good enough; a full factorisation of the table
/// would take longer than a reconstruction. Rows, then columns, are scaled to one size, so that faint tails weigh as
/// much as the peak.
class BasisSearch {
 public:
  BasisSearch(const Tables& tables, std::span<const Range> shifts)
      : tables_(tables),
        shifts_(shifts),
        first_column_(all_shifts(shifts).begin),
        residual_(Matrix::Zero(rows(), all_shifts(shifts).size() - 1 + tables.shape().bins)),
        row_scale_(Eigen::VectorXd::Zero(rows())),
        coefficients_(rows(), highest_rank),
        basis_(highest_rank, residual_.cols()) {
    Row smallest = Row::Constant(residual_.cols(), std::numeric_limits<double>::max());
    Row largest = Row::Zero(residual_.cols());
    for (Index row = 0; row < rows(); ++row) {
      if (shifts[row].size() > 0 && !values(row).isZero(0)) {
        row_scale_[row] = values(row).cast<double>().abs().sum();
        residual_.row(row) = values(row).cast<double>() / row_scale_[row];
        const Row sizes = reachable(residual_.row(row).array(), row).abs();
        reachable(largest, row) = reachable(largest, row).max(sizes);
        reachable(smallest, row) = (sizes > 0).select(reachable(smallest, row).min(sizes), reachable(smallest, row));
      }
    }
    column_scale_ = (smallest * largest).sqrt();
    residual_.array().rowwise() *= (largest > 0).select(column_scale_.inverse(), 0).eval();
    norms_ = residual_.rowwise().norm();
  }

  [[nodiscard]] Index rank() const { return rank_; }

  /// Adds the direction of the row that is worst explained. False if nothing is left to explain.
  bool grow() {
    Index pivot = 0;
    if (norms_.maxCoeff(&pivot) < 1e-12) {
      return false;
    }
    const Eigen::RowVectorXd direction = residual_.row(pivot).normalized();
    basis_.row(rank_) = (direction.array() * column_scale_).cast<float>();
    parallel_for(rows(), [&](Index row) {
      const double share = residual_.row(row).dot(direction);
      residual_.row(row) -= share * direction;
      norms_[row] = residual_.row(row).norm();
      coefficients_(row, rank_) = static_cast<float>(share * row_scale_[row]);
    });
    ++rank_;
    return true;
  }

  /// Checks the factors entry by entry, rounded as the kernels will see them.
  [[nodiscard]] bool is_accurate() const {
    Index worst = 0;
    norms_.maxCoeff(&worst);
    if (!is_accurate(worst)) {
      return false;
    }
    std::atomic<bool> accurate = true;
    parallel_for(rows(), [&](Index row) {
      if (accurate && !is_accurate(row)) {
        accurate = false;
      }
    });
    return accurate;
  }

  /// C, as [rows, rank].
  [[nodiscard]] std::vector<float> coefficients() const {
    std::vector<float> values(rows() * rank_);
    Eigen::Map<FloatMatrix>(values.data(), rows(), rank_) = coefficients_.leftCols(rank_);
    return values;
  }

  /// B, as [rank, the LSF's length].
  [[nodiscard]] Buffer<float> basis() const {
    const Index length = tables_.shape().lsf_length;
    Buffer<float> values(rank_ * length, 0.0F);
    Eigen::Map<FloatMatrix>(values.data(), rank_, length).middleCols(first_column_, basis_.cols()) =
        basis_.topRows(rank_);
    return values;
  }

 private:
  [[nodiscard]] Index rows() const { return tables_.shape().lsf_rows; }
  [[nodiscard]] FloatRow values(Index row) const { return {&tables_.lsf_row(row)[first_column_], residual_.cols()}; }

  /// The columns that this LSF row's shifts bring onto the detector.
  template <class Values>
  [[nodiscard]] auto reachable(Values&& values, Index row) const -> decltype(values.segment(0, 0)) {
    return values.segment(shifts_[row].begin - first_column_, shifts_[row].size() - 1 + tables_.shape().bins);
  }

  [[nodiscard]] bool is_accurate(Index row) const {
    if (shifts_[row].size() == 0) {
      return true;
    }
    const Row entries = reachable(values(row), row).cast<double>();
    Row error = -entries;
    Row terms = Row::Zero(entries.size());
    for (Index term = 0; term < rank_; ++term) {
      const Row part = reachable(basis_.row(term).array(), row).cast<double>() * coefficients_(row, term);
      error += part;
      terms += part.abs();
    }
    return (error.abs() <= entry_tolerance * entries.abs()).all() && (terms <= most_cancellation * entries.abs()).all();
  }

  Tables tables_;
  std::span<const Range> shifts_;
  Index first_column_;
  Matrix residual_;
  Eigen::VectorXd row_scale_;
  Row column_scale_;
  Eigen::VectorXd norms_;
  FloatMatrix coefficients_;
  FloatMatrix basis_;
  Index rank_ = 0;
};

BandedMatrix histogram_matrix(const Tables& tables, Range shifts, Index rank, std::vector<float> coefficients) {
  const Index rows = tables.shape().lsf_rows;
  return {.tables = tables,
          .bins = shifts.size() * rank,
          .taps = rank,
          .bins_per_shift = rank,
          .row_first = std::vector(rows, static_cast<std::int32_t>(-shifts.begin * rank)),
          .row_taps = std::vector(rows, static_cast<std::int32_t>(rank)),
          .weights = std::move(coefficients)};
}

BandedMatrix basis_matrix(const Tables& tables, Range shifts, Index rank, Buffer<float> basis) {
  const TableShape shape{.views = 1,
                         .bins = tables.shape().bins,
                         .ny = 1,
                         .nx = shifts.size() * rank,
                         .lsf_rows = rank,
                         .lsf_length = tables.shape().lsf_length};
  TableArrays arrays;
  for (Index voxel = 0; voxel < shape.nx; ++voxel) {
    arrays.u.push_back(static_cast<std::int32_t>(voxel % rank));
    arrays.s.push_back(static_cast<std::int32_t>(shifts.begin + voxel / rank));
  }
  arrays.lsf = std::move(basis);
  arrays.normalization.assign(shape.bins, 1.0F);
  return find_bands(Tables(shape, std::move(arrays)), std::vector(rank, shifts));
}

}  // namespace

bool low_rank_pays(const BandedMatrix& matrix, std::span<const Range> shifts, Index rank) {
  // A histogram's short runs make each of its products several times dearer than one of a long band.
  constexpr Index histogram_penalty = 4;
  const Index taps = std::min(matrix.taps, matrix.bins);
  return rank * (histogram_penalty * matrix.voxels() + all_shifts(shifts).size() * taps) < matrix.voxels() * taps;
}

std::optional<LowRankMatrix> find_low_rank(const Tables& tables, std::span<const Range> shifts, Index most_rank) {
  const Range all = all_shifts(shifts);
  if (tables.shape().lsf_rows * (all.size() + tables.shape().bins) > most_values ||
      all.size() * highest_rank > most_histogram_bins) {
    return std::nullopt;
  }
  BasisSearch search(tables, shifts);
  while (search.rank() < most_rank && search.grow()) {
    if (search.is_accurate()) {
      return LowRankMatrix{histogram_matrix(tables, all, search.rank(), search.coefficients()),
                           basis_matrix(tables, all, search.rank(), search.basis())};
    }
  }
  return std::nullopt;
}

}  // namespace osem
