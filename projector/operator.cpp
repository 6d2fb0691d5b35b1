#include "projector/operator.hpp"

#include "data/support/limits.hpp"
#include "data/support/validity.hpp"
#include "projector/steps.hpp"

namespace osem {

Operator::Operator(Workspace& workspace, Layout image, std::vector<ScanForm> scans, Index subsets)
    : workspace_(workspace.shared_from_this()), image_(std::move(image)), scans_(std::move(scans)), subsets_(subsets) {
  check_count("subsets", subsets, limits::views);
}

void Operator::correct(Index subset, const Array& x, std::span<const Measured> y, Array& correction) {
  std::vector<Array> ratios = make_projections();
  forward(subset, x, ratios);
  for (std::size_t scan = 0; scan < y.size(); ++scan) {
    const std::optional<Array>& additive = y[scan].additive;
    workspace_->run(scans_[scan].layout,
                    {DivideCounts{ratios[scan], y[scan].counts, additive ? Values(*additive) : Values()}});
  }
  back(subset, ratios, correction);
}

void Operator::update(Index subset, Array& x, std::span<const Measured> y) {
  const Array& inverse = sensitivities().inverse[subset];
  Array correction(*workspace_, image_);
  correct(subset, x, y, correction);
  workspace_->run(image_, {UpdateImage{x, correction, inverse}});
}

Array Operator::sensitivity(Index subset) {
  std::vector<Array> ones = make_projections();
  for (Array& scan : ones) {
    scan.fill(1);
  }
  Array sums(*workspace_, image_);
  back(subset, ones, sums);
  return sums;
}

const Sensitivities& Operator::sensitivities() {
  if (!sensitivities_) {
    std::vector<Array> inverse;
    inverse.push_back(sensitivity(0));
    Array total(*workspace_, inverse.front().layout());
    for (Index subset = 0; subset < subsets_; ++subset) {
      const Array& own = subset == 0 ? inverse.front() : inverse.emplace_back(sensitivity(subset));
      workspace_->run(total.layout(), {InvertSensitivity{own, total}});
    }
    sensitivities_ = {std::move(inverse), std::move(total)};
  }
  return *sensitivities_;
}

std::vector<Array> Operator::make_projections() const {
  std::vector<Array> projections;
  projections.reserve(scans_.size());
  for (const ScanForm& scan : scans_) {
    projections.emplace_back(*workspace_, scan.layout);
  }
  return projections;
}

std::vector<Array> Operator::project(const Array& x) {
  std::vector<Array> y = make_projections();
  for (Index subset = 0; subset < subsets_; ++subset) {
    forward(subset, x, y);
  }
  return y;
}

Array Operator::back_project(std::span<const Array> y) {
  Array x(*workspace_, image_);
  for (Index subset = 0; subset < subsets_; ++subset) {
    back(subset, y, x);
  }
  return x;
}

}  // namespace osem
