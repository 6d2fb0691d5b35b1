// What is solved: scans, and the operator that explains them. Independent slices are taken a batch at a time.
#pragma once

#include "data/scan.hpp"
#include "projector/table_model.hpp"

namespace osem {

/// The model and the scans must outlive it. Each constructor throws InputError if they do not fit together.
class Problem {
 public:
  /// One scan for each of the operator's. It takes their counts, their additive terms, and as dead the bins that their
  /// slice normalization marks so. Their factors are the operator's own business.
  Problem(const std::shared_ptr<Operator>& model, std::span<const Scan> scans);
  /// One scan for each part.
  Problem(TableModel& model, std::span<const Scan> scans);
  Problem(TableModel& model, const Scan& scan) : Problem(model, {&scan, 1}) {}

  [[nodiscard]] const ImageShape& shape() const { return shape_; }
  [[nodiscard]] std::span<const Scan> scans() const { return scans_; }

  /// With a size of 0, the back end's choice. Coupled slices are always one batch.
  [[nodiscard]] std::vector<Range> batches(Index size) const;
  /// The rows of a scan that go with a batch of the image's slices.
  [[nodiscard]] Range rows(const Scan& scan, Range batch) const {
    return batch.size() == shape_.slices ? Range{0, scan.shape().slices} : batch;
  }
  [[nodiscard]] std::vector<ScanSpans> spans(Range batch) const;
  [[nodiscard]] std::shared_ptr<Operator> model(Range batch) const;

  /// A x for each scan.
  [[nodiscard]] std::vector<Buffer<float>> project(const Image& image, Index batch_size = 0) const;

 private:
  ImageShape shape_;
  std::span<const Scan> scans_;
  TableModel* tables_ = nullptr;
  std::shared_ptr<Operator> given_;
};

/// The scans' counts and additive terms, where the operator works.
std::vector<Measured> upload_scans(const Operator& model, std::span<const ScanSpans> scans);

}  // namespace osem
