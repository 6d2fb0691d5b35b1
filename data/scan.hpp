// Measured counts, as a stack of sinograms.
#pragma once

#include <memory>
#include <span>

#include "data/attenuation.hpp"
#include "data/support/buffer.hpp"
#include "data/support/index.hpp"

namespace osem {

struct ScanShape {
  Index slices = 0;
  Index views = 0;
  Index bins = 0;

  [[nodiscard]] Index size() const { return slices * views * bins; }
  bool operator==(const ScanShape&) const = default;
};

/// Throws InputError if a size is below 1 or past its limit. Readers call it before they allocate.
void check_shape(const ScanShape& shape);

/// Throws InputError if a factor is negative. `first_slice` is as for Scan.
void check_normalization(const ScanShape& shape, std::span<const float> slice_normalization, Index first_slice = 0);

/// Each array is [slices, views, bins] in C order. The optional ones may be empty.
struct ScanArrays {
  Buffer<float> counts;
  Buffer<float> additive{};                             ///< Optional: scatter and randoms, in counts.
  Buffer<float> slice_normalization{};                  ///< Optional: multiplies the tables' normalization.
  std::shared_ptr<const AttenuationMap> attenuation{};  ///< Optional, for SPECT.
};

/// The same, in memory that someone else owns.
struct ScanSpans {
  std::span<const float> counts;
  std::span<const float> additive{};
  std::span<const float> slice_normalization{};
  AttenuationSlices attenuation{};
};

/// A scan whose counts and additive term are finite and not negative.
class Scan {
 public:
  /// Negative counts and additive terms become 0; NaN or infinite ones throw InputError.
  /// `first_slice` is where these slices start in their file, so that an error names the file's own index.
  Scan(const ScanShape& shape, ScanArrays arrays, Index first_slice = 0);
  /// Copies the spans, and the attenuation map, which must be of the whole stack.
  static Scan from_spans(const ScanShape& shape, const ScanSpans& spans);

  [[nodiscard]] const ScanShape& shape() const { return shape_; }
  [[nodiscard]] ScanSpans spans() const { return spans({0, shape_.slices}); }
  [[nodiscard]] ScanSpans spans(Range slices) const;

  /// How many values were negative and became 0.
  [[nodiscard]] Index negative_counts() const { return negative_counts_; }
  [[nodiscard]] Index negative_additive() const { return negative_additive_; }

 private:
  ScanShape shape_;
  ScanArrays arrays_;
  Index negative_counts_ = 0;
  Index negative_additive_ = 0;
};

}  // namespace osem
