// A scanner, as four tables. For view p, detector bin d and voxel v:
//
//     A[p, d, v] = LSF[U[p, v], S[p, v] + d] / normalization[p, d]
//
// An optional fifth spreads image slice z over the detector rows r, by LSF_axial[U[p, v], r - z + taps / 2].
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "data/support/buffer.hpp"
#include "data/support/index.hpp"

namespace osem {

struct TableShape {
  Index views = 0;
  Index bins = 0;
  Index ny = 0;
  Index nx = 0;
  Index lsf_rows = 0;
  Index lsf_length = 0;
  Index axial_taps = 0;  ///< Odd; or 0 if there is no axial response.

  [[nodiscard]] Index voxels() const { return ny * nx; }
  bool operator==(const TableShape&) const = default;
};

/// Throws InputError if a size is below 1 or past the limits that keep a plan's offsets within 32 bits.
/// Readers call it before they allocate.
void check_shape(const TableShape& shape);

/// Tables in C order, owned.
struct TableArrays {
  Buffer<std::int32_t> u;       ///< [views, ny, nx]
  Buffer<std::int32_t> s;       ///< [views, ny, nx]
  Buffer<float> lsf;            ///< [lsf_rows, lsf_length]
  Buffer<float> normalization;  ///< [views, bins]
  Buffer<float> lsf_axial{};    ///< [lsf_rows, axial_taps]
};

/// The same, in the caller's memory.
struct TableSpans {
  std::span<const std::int32_t> u;
  std::span<const std::int32_t> s;
  std::span<const float> lsf;
  std::span<const float> normalization;
  std::span<const float> lsf_axial{};
};

/// Tables in which every index is in range. They never change, so copies share one store.
class Tables {
 public:
  /// Throws InputError, naming the first bad entry.
  Tables(const TableShape& shape, TableArrays arrays);
  /// Copies the spans.
  static Tables from_spans(const TableShape& shape, const TableSpans& spans);

  [[nodiscard]] const TableShape& shape() const { return shape_; }
  [[nodiscard]] std::span<const std::int32_t> u() const { return arrays_->u; }
  [[nodiscard]] std::span<const std::int32_t> s() const { return arrays_->s; }
  [[nodiscard]] std::span<const float> lsf() const { return arrays_->lsf; }
  [[nodiscard]] std::span<const float> normalization() const { return arrays_->normalization; }
  [[nodiscard]] std::span<const float> lsf_axial() const { return arrays_->lsf_axial; }

  /// If so, a stack must be solved as a whole.
  [[nodiscard]] bool couples_slices() const { return shape_.axial_taps > 1; }
  [[nodiscard]] std::span<const float> lsf_row(Index row) const {
    return lsf().subspan(row * shape_.lsf_length, shape_.lsf_length);
  }
  /// A measured LSF may dip below 0. OS-EM then no longer guarantees a non-negative image.
  [[nodiscard]] bool has_negative_lsf() const;

 private:
  TableShape shape_;
  std::shared_ptr<const TableArrays> arrays_;
};

}  // namespace osem
