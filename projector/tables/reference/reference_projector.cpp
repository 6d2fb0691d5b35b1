#include "projector/tables/reference/reference_projector.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "data/model.hpp"
#include "projector/host/host_workspace.hpp"

namespace osem {
namespace {

/// The columns of each LSF row outside which it is 0. Skipping those zeros is the reference's only shortcut.
std::vector<Range> nonzero_columns(const Tables& tables) {
  std::vector<Range> columns;
  for (Index row = 0; row < tables.shape().lsf_rows; ++row) {
    const std::span<const float> values = tables.lsf_row(row);
    const auto nonzero = [](float value) { return value != 0; };
    columns.push_back({std::find_if(values.begin(), values.end(), nonzero) - values.begin(),
                       values.rend() - std::find_if(values.rbegin(), values.rend(), nonzero)});
  }
  return columns;
}

/// exp(-integral of mu), as [slice][view][voxel].
std::vector<double> attenuation_factors(const AttenuationSlices& attenuation) {
  const AttenuationMap& map = *attenuation.map;
  const ImageShape& shape = map.mu_per_cm().shape();
  std::vector<double> factors;
  for (Index z = attenuation.slices.begin; z < attenuation.slices.end; ++z) {
    for (Index view = 0; view < map.views(); ++view) {
      for (Index voxel = 0; voxel < shape.ny * shape.nx; ++voxel) {
        const auto x = static_cast<int>(voxel % shape.nx);
        const auto y = static_cast<int>(voxel / shape.nx);
        double integral = 0;
        for (const RayStep& step : map.ray(view)) {
          const double length = length_before(step, map.depths()[view].at(x, y));
          if (length < 0 || x + step.dx < 0 || x + step.dx >= shape.nx || y + step.dy < 0 || y + step.dy >= shape.ny) {
            break;
          }
          integral += length * map.mu_per_cm().at(z, y + step.dy, x + step.dx);
        }
        factors.push_back(std::exp(-integral));
      }
    }
  }
  return factors;
}

/// Its arrays are in C order.
class ReferenceOperator final : public Operator {
 public:
  ReferenceOperator(const Projector& projector, Workspace& workspace, const Layout& image, const ScanForm& form,
                    const ScanSpans& scan)
      : Operator(workspace, image, {form}, projector.subsets().count()),
        tables_(projector.tables()),
        subsets_(projector.subsets()),
        slices_(image.shape().slices),
        columns_(nonzero_columns(tables_)),
        efficiency_(form.layout.size()) {
    if (scan.attenuation.map != nullptr) {
      attenuation_ = attenuation_factors(scan.attenuation);
    }
    const std::span<const float> normalization = tables_.normalization();
    for (std::size_t bin = 0; bin < efficiency_.size(); ++bin) {
      efficiency_[bin] = bin_efficiency<double>(normalization[bin % normalization.size()]) *
                         (scan.slice_normalization.empty() ? 1 : bin_efficiency<double>(scan.slice_normalization[bin]));
    }
  }

  void forward(Index subset, const Array& x, std::span<Array> y) override {
    const TableShape& shape = tables_.shape();
    const double* image = x.data<double>();
    auto* projections = y.front().data<double>();
    for (const Index view : subsets_[subset]) {
      for (Index row = 0; row < slices_; ++row) {
        std::fill_n(projections + (row * shape.views + view) * shape.bins, shape.bins, 0);
      }
      for_each_element(view, [&](Index bin, Index voxel, double a) { projections[bin] += a * image[voxel]; });
    }
  }

  void back(Index subset, std::span<const Array> y, Array& x) override {
    const double* projections = y.front().data<double>();
    auto* image = x.data<double>();
    for (const Index view : subsets_[subset]) {
      for_each_element(view, [&](Index bin, Index voxel, double a) { image[voxel] += a * projections[bin]; });
    }
  }

 private:
  /// Calls visit(index in the scan, index in the image, element of A) for one view of every slice.
  ///
  ///     A[r, p, d; z, v] = LSF[U[p, v], S[p, v] + d] / normalization[r, p, d]
  ///                        * LSF_axial[U[p, v], r - z + taps / 2] * attenuation[z, p, v]
  template <class Visit>
  void for_each_element(Index view, Visit visit) const {
    const TableShape& shape = tables_.shape();
    const Index half = shape.axial_taps / 2;
    for (Index z = 0; z < slices_; ++z) {
      for (Index voxel = 0; voxel < shape.voxels(); ++voxel) {
        const Index u = tables_.u()[view * shape.voxels() + voxel];
        const Index s = tables_.s()[view * shape.voxels() + voxel];
        const std::span<const float> lsf = tables_.lsf_row(u);
        const Range bins{std::max<Index>(0, columns_[u].begin - s), std::min(shape.bins, columns_[u].end - s)};
        const double attenuation =
            attenuation_.empty() ? 1 : attenuation_[(z * shape.views + view) * shape.voxels() + voxel];
        for (Index r = std::max<Index>(0, z - half); r < std::min(slices_, z + half + 1); ++r) {
          const double axial = shape.axial_taps == 0 ? 1 : tables_.lsf_axial()[u * shape.axial_taps + r - z + half];
          const Index row = (r * shape.views + view) * shape.bins;
          for (Index d = bins.begin; d < bins.end && axial != 0; ++d) {
            visit(row + d, z * shape.voxels() + voxel, lsf[s + d] * efficiency_[row + d] * (axial * attenuation));
          }
        }
      }
    }
  }

  Tables tables_;
  Subsets subsets_;
  Index slices_;
  std::vector<Range> columns_;
  std::vector<double> efficiency_;
  std::vector<double> attenuation_;
};

class ReferenceProjector final : public Projector {
 public:
  using Projector::Projector;

  [[nodiscard]] std::string description() const override { return "reference (serial, float64)"; }
  [[nodiscard]] Index batch_slices(Index /*slices*/) const override { return 1; }
  [[nodiscard]] OperatorBytes operator_bytes(Index slices, ScanFactors factors) const override {
    const Index image = Index{sizeof(double)} * image_shape(slices).size();
    const Index scan = Index{sizeof(double)} * scan_shape(slices).size();
    // A vector that grows may briefly take three times its size.
    return {.kept = scan + (factors.attenuation ? 3 * tables().shape().views * image : 0),
            .borrowed = image + scan,
            .image = image,
            .scan = scan};
  }

  [[nodiscard]] std::shared_ptr<Workspace> make_workspace() const override { return make_reference_workspace(); }

  [[nodiscard]] std::unique_ptr<Operator> make_operator(Workspace& workspace, Index slices,
                                                        const ScanSpans& scan) const override {
    constexpr Packing c_order{.most_width = 1};
    return std::make_unique<ReferenceOperator>(*this, workspace, Layout(image_shape(slices), c_order),
                                               scan_form(Layout(scan_shape(slices), c_order)), scan);
  }
};

}  // namespace

std::unique_ptr<Projector> make_reference_projector(const Tables& tables, const Subsets& subsets) {
  return std::make_unique<ReferenceProjector>(tables, subsets);
}

}  // namespace osem
