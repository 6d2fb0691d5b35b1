// The slices past a detector's ends are solved for too. They face rows that do not exist.
#pragma once

#include "data/slices.hpp"
#include "tools/model/measurement.hpp"

namespace osem {

/// Counts as they are stored, with zeros for the rows that the file lacks.
inline ScanArrays read_padded(const Measurement& scan, Range rows, StackIndex stack) {
  const Range stored = clipped(rows, scan.all_rows());
  const Index sinogram = scan.header.shape.views * scan.header.shape.bins;
  if (stored.size() == 0) {
    return {Buffer<float>(rows.size() * sinogram, 0.0F)};
  }
  ScanArrays arrays = scan.read(stored, stack);
  for (Buffer<float>* values : {&arrays.counts, &arrays.additive, &arrays.slice_normalization}) {
    if (!values->empty() && stored != rows) {
      Buffer<float> padded(rows.size() * sinogram, 0.0F);
      std::ranges::copy(*values, padded.begin() + (stored.begin - rows.begin) * sinogram);
      *values = std::move(padded);
    }
  }
  return arrays;
}

}  // namespace osem
