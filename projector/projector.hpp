// Tables, planned once for one back end and one order of views. A plan makes the operator of any stack of slices.
#pragma once

#include <memory>
#include <string>

#include "data/subsets.hpp"
#include "data/tables.hpp"
#include "projector/operator.hpp"

namespace osem {

/// Which of its optional factors a scan has.
struct ScanFactors {
  bool slice_normalization = false;
  bool attenuation = false;
};

/// Upper bounds on an operator's memory in its workspace.
struct OperatorBytes {
  Index kept = 0;
  Index borrowed = 0;  ///< Only while it projects, so operators that take turns share it.
  Index image = 0;     ///< Of one array.
  Index scan = 0;
  bool is_on_gpu = false;
  bool shares_sensitivity = false;  ///< Its slices have one between them.
};

class Projector {
 public:
  Projector(Tables tables, Subsets subsets) : tables_(std::move(tables)), subsets_(std::move(subsets)) {}
  virtual ~Projector() = default;

  [[nodiscard]] const Tables& tables() const { return tables_; }
  [[nodiscard]] const Subsets& subsets() const { return subsets_; }

  /// The back end, its hardware and the path that the plan chose, such as "cpu (2 threads, AVX2, banded)".
  [[nodiscard]] virtual std::string description() const = 0;

  /// The batch size that runs best and fits in memory, for a job of this many slices, if they are independent.
  [[nodiscard]] virtual Index batch_slices(Index slices) const = 0;

  [[nodiscard]] virtual OperatorBytes operator_bytes(Index slices, ScanFactors factors) const = 0;

  /// The most device memory that this projector and its workspaces have held at once; 0 off the GPU.
  [[nodiscard]] virtual Index peak_device_bytes() const { return 0; }

  /// It serves any projector of this back end and GPU, and must not outlive this one.
  [[nodiscard]] virtual std::shared_ptr<Workspace> make_workspace() const = 0;

  /// Of `scan` it copies the slice normalization and the attenuation, if there are any. The result must not outlive
  /// this.
  [[nodiscard]] virtual std::unique_ptr<Operator> make_operator(Workspace& workspace, Index slices,
                                                                const ScanSpans& scan) const = 0;

 protected:
  [[nodiscard]] ImageShape image_shape(Index slices) const { return {slices, tables_.shape().ny, tables_.shape().nx}; }
  [[nodiscard]] ScanShape scan_shape(Index slices) const {
    return {slices, tables_.shape().views, tables_.shape().bins};
  }
  [[nodiscard]] ScanForm scan_form(const Layout& layout) const;

 private:
  Tables tables_;
  Subsets subsets_;
};

/// The size that cuts a stack into the fewest batches of at most `most` slices, all about equal, in steps of `step`.
constexpr Index even_batch(Index slices, Index most, Index step) {
  return std::min(most, round_up(divide_up(slices, divide_up(slices, most)), step));
}

}  // namespace osem
